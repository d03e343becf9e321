import { checkProblems } from '../runs/checks'
import { timingProblems } from '../schedule/check'
import { localZone } from '../schedule/zone'
import {
  defaultsOf,
  isEventSchedule,
  TaskSchema,
  type Budget,
  type Task,
  type Timing,
} from '../schema'
import { commandProblem } from '../util/command'
import { InputError } from '../util/errors'
import { formatMoney, formatTokens } from '../util/format'
import { MIN_INTERVAL_MS, inputProblems } from '../util/limits'
import { oneLine } from '../util/text'
import { watchProblems } from './watch'
import { filterProblems } from './webhook-filter'

export type TaskDraft = Omit<Task, 'id' | 'anchorAt' | 'version' | 'createdAt' | 'updatedAt'> & {
  id?: string
}

const MAX_NAME_LENGTH = 200

/** A blank name is taken from the prompt on saving. */
export function newDraft(
  given: Pick<TaskDraft, 'prompt' | 'schedule'> & Partial<TaskDraft>,
): TaskDraft {
  const defined = Object.entries(given).filter(([, value]) => value !== undefined)
  return {
    ...defaultsOf(TaskSchema),
    name: '',
    timeZone: localZone(),
    ...(Object.fromEntries(defined) as typeof given),
  }
}

export const draftOfTask = ({
  anchorAt,
  version,
  createdAt,
  updatedAt,
  ...draft
}: Task): TaskDraft => draft

export const nameOf = ({
  name = '',
  prompt = '',
  command,
}: Partial<Pick<Task, 'name' | 'prompt' | 'command'>>): string =>
  oneLine(name, MAX_NAME_LENGTH) || oneLine(command ?? prompt, 48)

/** With the `saved` task, a schedule that is left alone passes even when its time has gone by. */
export function draftProblems(draft: TaskDraft, now: number, saved?: Task): InputError[] {
  const problems: InputError[] = []
  const refuse = (field: string, message: string): void =>
    void problems.push(new InputError(message, field))

  if (draft.command !== undefined) {
    const problem =
      draft.prompt || draft.harnessId
        ? 'A command takes the place of a prompt or a harness. Give only one, or make it a step of the harness.'
        : commandProblem(draft.command)
    if (problem) refuse('command', problem)
  } else if (!draft.prompt.trim() && !needsNoPrompt(draft))
    refuse('prompt', 'The prompt is empty. Write what the agent should do.')
  problems.push(...inputProblems(draft.prompt, draft))
  if (draft.name.length > MAX_NAME_LENGTH)
    refuse('name', `The name is too long: the limit is ${MAX_NAME_LENGTH} characters.`)
  if (!saved || !sameTiming(draft, saved))
    problems.push(...timingProblems({ ...draft, anchorAt: now }, now))
  if (!(draft.deadlineMs >= 1_000)) refuse('deadline', 'The deadline must be at least 1 second.')
  if (!((draft.alertAfterMs ?? Infinity) >= MIN_INTERVAL_MS))
    refuse(
      'alertAfter',
      'The time before an alert must be a length such as "2 days", from 1 second.',
    )
  for (const field of ['runBudget', 'dailyBudget'] as const)
    if (!isBudget(draft[field])) refuse(field, 'A budget must be a number above zero.')
  for (const field of ['eventsPerMinute', 'maxQueued'] as const)
    if (!TaskSchema.shape[field].safeParse(draft[field]).success)
      refuse(field, 'A limit on events must be a whole number above zero.')
  problems.push(...checkProblems(draft))
  if (draft.schedule.kind === 'webhook') problems.push(...filterProblems(draft.schedule))
  if (draft.watch) problems.push(...watchProblems(draft.watch.source))
  return problems
}

/** A harness can take all its input from the event, or from whoever starts it. */
const needsNoPrompt = ({ harnessId, schedule }: TaskDraft): boolean =>
  harnessId !== null && (schedule.kind === 'manual' || isEventSchedule(schedule))

type Rules = Omit<Timing, 'anchorAt'>

export function sameTiming(a: Rules, b: Rules): boolean {
  const print = ({ schedule, timeZone, activeHours, endsAt }: Rules): string =>
    JSON.stringify([
      Object.entries(schedule).sort(),
      timeZone,
      activeHours?.from,
      activeHours?.to,
      endsAt,
    ])
  return print(a) === print(b)
}

/** `5K tokens a run, $1.00 a day`. Empty when the task has no budget. */
export function describeBudgets(task: Pick<Task, 'runBudget' | 'dailyBudget'>): string {
  const limitsOf = ({ tokens, usd }: Budget, span: string): string[] => [
    ...(tokens ? [`${formatTokens(tokens)} tokens ${span}`] : []),
    ...(usd ? [`${formatMoney(usd)} ${span}`] : []),
  ]
  return [...limitsOf(task.runBudget, 'a run'), ...limitsOf(task.dailyBudget, 'a day')].join(', ')
}

function isBudget({ tokens, usd }: Budget): boolean {
  return [tokens, usd].every(
    (limit) => limit === undefined || (Number.isFinite(limit) && limit > 0),
  )
}
