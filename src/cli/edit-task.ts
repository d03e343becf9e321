import { createHostTools } from '@core/api/tools'
import {
  ANYTHING,
  describePermission,
  effectiveAccess,
  folderPermission,
  UNCONFINED,
  withSandboxStatus,
} from '@core/policy/access'
import { userCommandPermission, whyNoSandbox } from '@core/policy/commands'
import { parseGrants } from '@core/policy/parse-grants'
import type { Task } from '@core/schema'
import { read } from '@core/store/transact'
import { draftOfTask } from '@core/tasks/draft'
import { noteExistingFiles } from '@core/tasks/file-trigger'
import { prepareMailTrigger } from '@core/tasks/mail-trigger'
import { findTask, putTask, saveTask } from '@core/tasks/save'
import { requireSkills } from '@core/tasks/skills'
import { tryWatch } from '@core/tasks/try-watch'
import { plainKey } from '@core/transfer/fields'
import {
  registerWithHost,
  dryRun,
  entryOf,
  unregisterWithHost,
  type Entry,
} from '@core/transfer/save-tasks'
import {
  readKnown,
  specOfTask,
  TASK_KEYS,
  type TaskKey,
  type TaskSpec,
} from '@core/transfer/task-options'
import { replacedBy, SCHEDULE_NAMES } from '@core/transfer/timing-spec'
import { parseToolList, splitNames } from '@core/transfer/values'
import { SOURCE_KEYS, WATCH_KEYS } from '@core/transfer/watch-spec'
import { InputError } from '@core/util/errors'
import { formatMoney, formatTokens, plural } from '@core/util/format'
import { newId } from '@core/util/ids'
import { noteIfNothingRuns, type Cli, type Result } from './action'
import { noteUnenforceable } from './budget-warning'
import { withFullPaths } from './files'
import { taskResult } from './output/task'
import { inline, note } from './output/text'
import { withHook } from './task-events'

/** A watch's sources with their own keys. What is compared, and the limits, apply to any source. */
const SOURCE_AND_KEYS = Object.entries(SOURCE_KEYS).flat(2) as TaskKey[]
/** Keys that only make sense together. A new first key, or its removal, clears the others. */
const CLEARED_WITH: Partial<Record<TaskKey, TaskKey[]>> = {
  ...Object.fromEntries(SCHEDULE_NAMES.map((key) => [key, replacedBy(key)])),
  ...Object.fromEntries(Object.keys(SOURCE_KEYS).map((key) => [key, SOURCE_AND_KEYS])),
  model: ['provider'],
  prompt: ['command'],
  command: ['prompt', 'harness'],
}

export async function addTask(cli: Cli, flags: TaskSpec): Promise<Result> {
  if ((flags.prompt ?? flags.command ?? flags.harness) === undefined)
    throw new InputError('A task needs --prompt or --command.')
  const spec = await resolved(cli, flags)
  const entry = entryOf(spec, { id: newId() }, await readKnown(cli.store), cli.clock.now())
  const task = await save(cli, entry)
  const result = await taskResult(cli.store, task, 'Added')
  return withHook(cli, task, { ...result, after: await forecastNote(cli, task) })
}

export async function editTask(
  cli: Cli,
  saved: Task,
  flags: TaskSpec,
  unset: string[],
): Promise<Result> {
  const task = await save(cli, await editedEntry(cli, saved, flags, unset))
  return withHook(cli, task, await taskResult(cli.store, task, 'Changed'))
}

export async function editedEntry(
  cli: Cli,
  saved: Task,
  flags: TaskSpec,
  unset: string[],
): Promise<Entry> {
  const given = await resolved(cli, flags)
  const cleared = splitNames(unset).flatMap(keysToUnset)
  if (cleared.length + Object.keys(given).length === 0) {
    throw new InputError('Say what to change, with the flags of `zod task add` or with --unset.')
  }
  for (const key of Object.keys(given) as TaskKey[]) cleared.push(...(CLEARED_WITH[key] ?? []))

  const known = await readKnown(cli.store)
  const kept = Object.entries(specOfTask(saved, known)).filter(
    // Saved grants are exact, and are not read again as typed text.
    ([key]) => key !== 'allow' && !cleared.includes(key as TaskKey),
  )
  const spec = { ...Object.fromEntries(kept), ...given }
  const { draft } = entryOf(spec, { id: saved.id, saved }, known, cli.clock.now())
  if (!given.allow && !cleared.includes('allow')) draft.grants = saved.grants
  const chosen = [given.folder ?? [], given['on-file'] ?? []].flat().map(folderPermission)
  if (given.command) chosen.push(userCommandPermission(given.command))
  draft.withheld = saved.withheld?.filter((id) => !chosen.includes(id))
  if ((given.prompt ?? given.command) === undefined) draft.author = saved.author
  if (given.provider === undefined && !cleared.includes('provider')) draft.model = saved.model
  return { draft, saved, spec: given }
}

function keysToUnset(name: string): TaskKey[] {
  const key = plainKey(name) as TaskKey
  if (!Object.hasOwn(TASK_KEYS, key)) throw new InputError(`--unset: there is no flag --${key}.`)
  if (key === 'webhook') return ['webhook-format', 'webhook-all']
  const others = CLEARED_WITH[key] ?? []
  return key in SOURCE_KEYS ? (Object.keys(WATCH_KEYS) as TaskKey[]) : [key, ...others]
}

async function resolved({ store }: Cli, flags: TaskSpec): Promise<TaskSpec> {
  const spec = withFullPaths(flags, process.cwd())
  return spec.after === undefined
    ? spec
    : { ...spec, after: (await findTask(store, spec.after)).id }
}

async function save(cli: Cli, entry: Entry): Promise<Task> {
  const { store, clock, hostFetch } = cli
  if (entry.spec.skill) await requireSkills(hostFetch, entry.draft.skills)
  await dryRun(store, (tx) => putTask(tx, entry.draft, clock.now()))
  await prepareMailTrigger(hostFetch, entry.draft, entry.saved)
  const base = entry.saved && draftOfTask(entry.saved)
  const task = await saveTask(cli, (await registerWithHost(hostFetch, entry)).draft, base)
  await unregisterWithHost(hostFetch, entry)
  const unlisted = await noteExistingFiles(hostFetch, task, entry.saved)
  if (unlisted) note(inline(unlisted))

  if (Object.keys(entry.spec).some((key) => key in WATCH_KEYS))
    for (const warning of await tryWatch(createHostTools(hostFetch), task)) note(inline(warning))
  await noteUnwatchable(cli, entry.spec['watch-tool'])
  await noteUnknownTools(cli, entry.spec)
  await noteCommandRisks(cli, task)
  if (task.runBudget.usd ?? task.dailyBudget.usd) await noteUnenforceable(cli, task)
  if (task.enabled) await noteIfNothingRuns(cli)
  return task
}

async function noteCommandRisks({ hostFetch, store }: Cli, task: Task): Promise<void> {
  const access = effectiveAccess(task, await read(store, 'harnesses', task.harnessId ?? ''))
  const noSandbox = await whyNoSandbox(hostFetch, access)
  const ids = withSandboxStatus(access, noSandbox).map(({ id }) => id)
  if (ids.includes(UNCONFINED)) note(`It will ${describePermission(UNCONFINED)}. ${noSandbox}`)
  if (ids.includes(ANYTHING)) note(`It can ${describePermission(ANYTHING)}.`)
}

/** Warns now, as the user would otherwise find out from a failed run. */
async function noteUnwatchable({ hostFetch }: Cli, name: string | undefined): Promise<void> {
  if (name === undefined) return
  const { tools } = await createHostTools(hostFetch).list([name])
  if (tools.some(({ effect }) => effect !== 'act')) return
  const cure = tools.length > 0 && name.includes('/') ? ' See `zod mcp trust-marks`.' : ''
  note(inline(`"${name}" is not a read-only tool that can be watched, so checks will fail.${cure}`))
}

/** A misspelt grant would show only when a run stops to ask. Checking MCP names starts servers. */
export async function noteUnknownTools(cli: Cli, spec: TaskSpec): Promise<void> {
  const { allow = [], tools = [], 'check-calls': checked = [] } = spec
  const names = [...parseGrants(allow), ...parseToolList([...tools, ...checked])].filter(
    (name) => !/[/:]/.test(name),
  )
  if (names.length === 0) return
  const { OWN_TOOLS } = await import('@core/agent/tools')
  const hosted = await createHostTools(cli.hostFetch).list(names)
  const known = [...OWN_TOOLS, ...hosted.tools].map(({ name }) => name)
  for (const name of names.filter((each) => !known.includes(each))) {
    note(`There is no tool named "${name}" now. \`zod tools\` lists them.`)
  }
}

async function forecastNote(cli: Cli, task: Task): Promise<Result['after']> {
  if (cli.json) return undefined
  const { createModels } = await import('@core/llm')
  const { forecastOf } = await import('@core/agent/forecast')
  const forecast = await forecastOf(
    { ...cli, models: createModels(cli), hostTools: createHostTools(cli.hostFetch) },
    task,
  )
  if (!forecast) return undefined
  const { runs, tokens, costUsd, tooFrequent } = forecast
  const cost = costUsd ? `, ${formatMoney(costUsd)}` : ''
  return () => {
    const count = task.watch ? `${plural(runs, 'check')}, up to` : `${plural(runs, 'run')}, about`
    note(`In a month: ${count} ${formatTokens(tokens)} tokens${cost}.`)
    if (tooFrequent) note('That is very often for a model. --daily-tokens or --daily-cost caps it.')
  }
}
