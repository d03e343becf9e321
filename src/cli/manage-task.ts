import { forgetEvents } from '@core/actions/events'
import { runNow } from '@core/actions/runs'
import { setWebhook } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { createHostTools } from '@core/api/tools'
import {
  describePermission,
  effectiveAccess,
  withheldAccess,
  withoutTwins,
  withHostAccess,
} from '@core/policy/access'
import { allowInHost, changeTaskGrants, type GrantChange } from '@core/policy/grants'
import { parseGrant } from '@core/policy/parse-grants'
import { HELD_MESSAGE, isHeld, watchedNumbers } from '@core/runs/carryover'
import type { Task } from '@core/schema'
import { read } from '@core/store/transact'
import { noteExistingFiles } from '@core/tasks/file-trigger'
import { deleteTask, setTaskEnabled } from '@core/tasks/save'
import { missingSkills, skillIsMissing } from '@core/tasks/skills'
import { InputError } from '@core/util/errors'
import { noteIfNothingRuns, type Cli, type Result } from './action'
import { facts } from './output/table'
import { taskFacts, taskJson, taskResult, viewOf } from './output/task'
import { inline, iso, note, printable } from './output/text'
import { readInput, withHook, type InputFlags } from './task-events'

export { listEvents, replaceSecret } from './task-events'

export async function show({ store, hostFetch }: Cli, task: Task): Promise<Result> {
  const { readKnown, specOfTask } = await import('@core/transfer/task-options')
  const { stringify } = await import('yaml')
  const view = await viewOf(store, task)
  const settings = specOfTask(task, await readKnown(store))
  const harness = await read(store, 'harnesses', task.harnessId ?? '')
  const access = await withHostAccess(createHostTools(hostFetch), effectiveAccess(task, harness))
  const withheld = withheldAccess(task, harness)
  const carryover = task.watch ? await read(store, 'carryover', task.id) : undefined
  const numbers = task.watch ? watchedNumbers(carryover, task.watch.source) : []
  const watch = task.watch && {
    held: isHeld(carryover, task),
    numbers: numbers.map(([at, value]) => ({ at: iso(at), value })),
  }
  for (const name of await missingSkills(hostFetch, task.skills)) note(skillIsMissing(name))
  const hook =
    task.schedule.kind === 'webhook'
      ? await callHost(hostFetch, 'GET /api/hooks/task', { taskId: task.id })
      : undefined
  if (hook && !hook.hasSecret)
    note(`It has no secret yet. \`zod task secret ${task.id}\` makes one.`)
  const accessFacts = (): string =>
    facts({
      'POST to': hook?.url,
      'Watched number': numbers
        .slice(-8)
        .map(([, value]) => value)
        .join(' → '),
      Watch: watch?.held && HELD_MESSAGE,
      'May, unasked':
        withoutTwins(access)
          .map(({ id }) => describePermission(id))
          .join(', ') || 'only read and answer',
      'Declined on import': withoutTwins(withheld)
        .map(({ id }) => id)
        .join(', '),
    })
  return {
    json: {
      ...taskJson(view),
      version: task.version ?? 1,
      settings,
      access,
      withheld,
      hook,
      watch,
    },
    text: () =>
      [taskFacts(view), accessFacts(), printable(stringify(settings)).trimEnd()].join('\n\n'),
  }
}

export async function run(
  cli: Cli,
  task: Task,
  { rehearse, ...flags }: { rehearse?: boolean } & InputFlags,
): Promise<Result> {
  const open = rehearse ? [] : ((await read(cli.store, 'progress', task.id))?.open ?? [])
  const waiting = open.find(({ status }) => status === 'waiting')?.runId
  if (waiting) {
    throw new InputError(
      `An earlier run waits for you. See \`zod run ${waiting}\`, then approve, reject or cancel it.`,
    )
  }
  const input =
    (flags.input ?? flags.file ?? flags.field) === undefined ? {} : await readInput(cli, flags)
  const { runToEnd } = await import('./runner')
  return runToEnd(cli, await runNow(cli, task.id, { rehearse, input }))
}

export const enable = (cli: Cli, task: Task): Promise<Result> => turn(cli, task, true)
export const disable = (cli: Cli, task: Task): Promise<Result> => turn(cli, task, false)

async function turn(cli: Cli, task: Task, on: boolean): Promise<Result> {
  const changed = await setTaskEnabled(cli, task.id, on)
  await noteExistingFiles(cli.hostFetch, changed, task)
  if (on) await noteIfNothingRuns(cli)
  const result = await taskResult(cli.store, changed, on ? 'Enabled' : 'Disabled')
  return on ? withHook(cli, changed, result) : result
}

export async function grant(
  cli: Cli,
  task: Task,
  named: string[],
  { from }: { from?: string },
): Promise<Result> {
  const rehearsal = from === undefined ? undefined : await read(cli.store, 'runs', from)
  if (from !== undefined && !(rehearsal?.taskId === task.id && rehearsal.neededGrants)) {
    throw new InputError(`"${from}" is not a finished rehearsal of "${task.name}".`)
  }
  if (!rehearsal && named.length === 0) throw new InputError('Name a tool, or give --from RUN.')
  const add = [...named.map(parseGrant), ...(rehearsal?.neededGrants ?? [])]
  await allowInHost(cli.hostFetch, task, add)
  return withGrants(cli, task, { add })
}

export async function revoke(cli: Cli, task: Task, named: string[]): Promise<Result> {
  const remove = named.map((name) => (task.grants.includes(name) ? name : parseGrant(name)))
  const unknown = remove.find((name) => !task.grants.includes(name))
  if (unknown) throw new InputError(`"${task.name}" has no grant "${unknown}".`)
  return withGrants(cli, task, { remove })
}

async function withGrants(cli: Cli, task: Task, change: GrantChange): Promise<Result> {
  const { grants } = await changeTaskGrants(cli, task.id, change)
  return {
    json: { ...taskJson(await viewOf(cli.store, task)), grants },
    text: () => inline(`Grants of "${task.name}": ${grants.join(', ') || 'none'}.`),
  }
}

export async function remove(cli: Cli, task: Task): Promise<Result> {
  const view = await viewOf(cli.store, task)
  await deleteTask(cli, task.id)
  await forgetEvents(cli, task)
  if (task.webhook) await setWebhook(cli.hostFetch, task.id, null)
  return {
    json: taskJson({ ...view, enabled: false, nextRunAt: null }),
    text: () => inline(`Deleted "${task.name}".`),
  }
}
