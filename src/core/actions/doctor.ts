// The checks behind `zod doctor` and the app's "Check now". None of them calls a model.
import { callHost, type ApiContext } from '../api/client'
import type { Backup, McpServer } from '../api/types'
import { channelStatus } from '../delivery/channels/status'
import { automaticModel, DEMO_PROVIDER, providersOf } from '../llm/choose'
import { explain, Failure } from '../llm/failure'
import { ON_DEVICE_ID } from '../llm/on-device'
import { ENVIRONMENT_ID } from '../llm/presets'
import { listModels, readEnvironment } from '../llm/proxy'
import { namedChannels } from '../policy/access'
import { webhookIdOf, type ModelRef, type Provider } from '../schema'
import { queries } from '../store/queries'
import { isPaused, readSettings } from '../store/settings'
import { TABLES } from '../store/tables'
import { everyRow, list } from '../store/transact'
import { DAY_MS, MINUTE_MS, sleep } from '../util/clock'
import { InputError, messageOf } from '../util/errors'
import { formatBytes, formatDate, formatDuration, plural } from '../util/format'

/** A `problem` needs fixing. A `warning` may be meant, or could not be checked. */
export type Finding =
  | { status: 'ok'; message: string; fix: null }
  | { status: 'warning' | 'problem'; message: string; fix: string }

export type Check = Finding & {
  area:
    | 'profile'
    | 'backup'
    | 'provider'
    | 'mcp'
    | 'sandbox'
    | 'runner'
    | 'events'
    | 'channels'
    | 'disk'
  name: string
}

export const ok = (message: string): Finding => ({ status: 'ok', message, fix: null })
export const warning = (message: string, fix: string): Finding => ({
  status: 'warning',
  message,
  fix,
})
export const problem = (message: string, fix: string): Finding => ({
  status: 'problem',
  message,
  fix,
})

/** What the command and the app each have to find out in their own way. */
export interface Platform {
  kind: 'command' | 'app'
  /** Unless it is `readable`, no other check touches the store. */
  profile(): Promise<{ finding: Finding; readable: boolean }>
  disk(): Promise<Finding>
  hasRunner(): Promise<boolean>
}

interface Context extends ApiContext {
  platform: Platform
  readable: boolean
  /** Picks the wording for the user's platform. */
  either(command: string, app: string): string
}

const MCP_LIMIT_MS = 30_000
const BACKUP_OVERDUE_MS = 2 * DAY_MS
const TASK_OVERDUE_MS = 2 * MINUTE_MS
const MIN_FREE_BYTES = 200_000_000

export async function runChecks(api: ApiContext, platform: Platform): Promise<Check[]> {
  const { finding, readable } = await platform.profile()
  const either: Context['either'] = (command, app) => (platform.kind === 'app' ? app : command)
  const ctx = { ...api, platform, readable, either }
  const results = await Promise.all([
    attempt('backup', 'Backups', () => checkBackups(ctx)),
    attempt('backup', 'Second backup folder', () => checkSecondFolder(ctx)),
    attempt('provider', 'Providers', () => checkProviders(ctx)),
    attempt('mcp', 'MCP servers', () => checkMcpServers(ctx)),
    attempt('sandbox', 'Sandbox', () => checkSandbox(ctx)),
    attempt('runner', 'Runner', async () => (readable ? checkRunner(ctx) : [])),
    attempt('events', 'Events', async () => (readable ? checkEvents(ctx) : [])),
    attempt('channels', 'Channels', async () => (readable ? checkChannels(ctx) : [])),
    attempt('disk', 'Disk', platform.disk),
  ])
  return [{ area: 'profile', name: 'Profile', ...finding }, ...results.flat()]
}

type Findings = Finding | (Finding & { name?: string })[]

/** One check that fails must not hide the others. */
async function attempt(
  area: Check['area'],
  name: string,
  check: () => Promise<Findings>,
): Promise<Check[]> {
  const findings = await check().catch((error) =>
    problem(`This could not be checked. ${messageOf(error)}`, 'Deal with that, then check again.'),
  )
  return [findings].flat().map((finding) => ({ area, name, ...finding }))
}

/** Reads both ends of each table, which takes as long in a large profile as in a small one. */
export async function readSample({ store }: ApiContext): Promise<void> {
  for (const table of TABLES)
    for (const reverse of [false, true]) await store.scan(queries.all(table, { reverse, limit: 1 }))
}

export function judgeSpace(freeBytes: number, profileBytes: number, fix: string): Finding {
  const free = `${formatBytes(freeBytes)} is free`
  if (freeBytes < MIN_FREE_BYTES) return problem(`Only ${free}.`, fix)
  if (freeBytes > profileBytes) return ok(`${free}.`)
  return problem(`Only ${free}, and a backup needs up to ${formatBytes(profileBytes)}.`, fix)
}

/** A backup that was made under a clock set ahead says nothing about how recent it is. */
export async function newestBackup({ hostFetch, clock }: ApiContext): Promise<Backup | undefined> {
  const backups = await callHost(hostFetch, 'GET /api/backups')
  return backups.find(({ kind, at }) => kind !== 'replaced' && at <= clock.now())
}

async function checkBackups(ctx: Context): Promise<Finding> {
  const backup = await newestBackup(ctx)
  const endOfRuns = async (reverse: boolean): Promise<number | undefined> =>
    ctx.readable
      ? (await list(ctx.store, queries.runs({ reverse, limit: 1 })))[0]?.createdAt
      : undefined
  const [firstRunAt, lastRunAt = 0] = [await endOfRuns(false), await endOfRuns(true)]
  const message = backup
    ? `The newest: ${formatDate(backup.at, ctx.clock.now())}.`
    : 'None has been made yet.'
  // Measured against the last run and not today, since a profile that is not in use needs none.
  if (lastRunAt - (backup?.at ?? firstRunAt ?? 0) <= BACKUP_OVERDUE_MS) return ok(message)
  return problem(
    `${message} More than two days of runs are in no backup.`,
    ctx.either(
      'Run `zod backup create`, which says why if it fails.',
      'Make one under Settings → Data, which says why if it fails.',
    ),
  )
}

async function checkSecondFolder({ hostFetch, either }: Context): Promise<Findings> {
  const { path, problem: fault, sameDisk } = await callHost(hostFetch, 'GET /api/backups/folder')
  const choose = either('with `zod backup folder PATH`', 'under Settings → Data')
  if (path === null) return []
  if (fault) return problem(fault, `Connect its disk, or choose another folder ${choose}.`)
  if (!sameDisk) return ok(`Backups are copied to ${path}.`)
  return warning(
    `${path} is on the profile's disk, and would be lost with it.`,
    `Choose a folder on another disk ${choose}.`,
  )
}

async function checkSandbox({ hostFetch }: Context): Promise<Finding> {
  const { noSandbox, noNetwork } = await callHost(hostFetch, 'GET /api/commands/status')
  if (noSandbox)
    return warning(
      "There is none, so the model's commands need a word-for-word grant or your approval, and run with your rights.",
      [noSandbox, noNetwork].filter(Boolean).join(' '),
    )
  if (noNetwork) return warning('Commands in it cannot reach granted hosts.', noNetwork)
  return ok("The model's commands run in it.")
}

async function checkProviders(ctx: Context): Promise<Findings> {
  const { store, hostFetch, readable, either } = ctx
  const environment = await readEnvironment(hostFetch)
  const rows = readable ? await everyRow(store, 'providers') : []
  const providers = providersOf(environment, rows)
  const settings = readable ? await readSettings(store) : undefined
  const tasks = readable ? await everyRow(store, 'tasks') : []
  const uses: [user: string, ref: ModelRef | null | undefined][] = [
    ['The default model', settings?.defaultModel ?? automaticModel(environment, rows)],
    ['The fallback model', settings?.fallbackModel],
    ...tasks
      .filter(({ enabled }) => enabled)
      .map(({ name, model }): (typeof uses)[number] => [`The model of "${name}"`, model]),
  ]
  const known = ['', DEMO_PROVIDER.id, ...providers.map(({ id }) => id)]
  const orphans = uses.flatMap(([user, ref]) =>
    ref && !known.includes(ref.providerId)
      ? problem(
          `${user}, ${ref.model}, belongs to a provider that is not set up.`,
          ref.providerId === ENVIRONMENT_ID
            ? 'Set OPENAI_BASE_URL, or choose another model.'
            : 'Choose another model, or add the provider again.',
        )
      : [],
  )
  if (providers.length + orphans.length === 0 && readable) {
    return warning(
      'None is set up, so a scripted demo answers.',
      either(
        'Set OPENAI_BASE_URL and OPENAI_API_KEY, or run `zod model get`.',
        'Add one under Settings → Models.',
      ),
    )
  }
  const checks = providers.map(async (provider) => {
    const used = uses.flatMap(([, ref]) => (ref?.providerId === provider.id && ref.model) || [])
    const finding =
      provider.id === ON_DEVICE_ID ? checkOnDevice(ctx) : checkProvider(ctx, provider, used)
    return { name: `Provider: ${provider.name}`, ...(await finding) }
  })
  return [...(await Promise.all(checks)), ...orphans]
}

async function checkProvider(
  { hostFetch, clock }: Context,
  provider: Provider,
  used: string[],
): Promise<Finding> {
  const fix =
    provider.id === ENVIRONMENT_ID
      ? 'Check that the server is running, and check OPENAI_BASE_URL and OPENAI_API_KEY.'
      : 'Check that the server is running, and check its address and key under Settings → Models.'
  try {
    const listed = (await listModels(hostFetch, provider)).map(({ id }) =>
      id.replace(/:latest$/, ''),
    )
    const unlisted = used.find((model) => !listed.includes(model.replace(/:latest$/, '')))
    if (!unlisted || listed.length === 0)
      return ok(`It answers, and lists ${plural(listed.length, 'model')}.`)
    // Some servers also answer to names that they do not list.
    return warning(
      `It answers, but does not list ${unlisted}.`,
      `If runs fail, choose a model that it lists, such as ${listed.slice(0, 3).join(', ')}.`,
    )
  } catch (error) {
    if (error instanceof Failure && error.facts.status === 404) {
      return warning(
        `${provider.baseUrl} answers, but has no list of models, so nothing more could be checked.`,
        'If runs fail, check the address. It usually ends in /v1.',
      )
    }
    if (error instanceof InputError && error.message.includes('only the desktop app'))
      return warning(
        'Its key is in the system keyring, so it was not checked.',
        'Open the app, then check again.',
      )
    return problem(explain(error, { provider, model: '' }, clock.now()).message, fix)
  }
}

async function checkOnDevice({ hostFetch, either }: Context): Promise<Finding> {
  const { models } = await callHost(hostFetch, 'GET /api/on-device/status')
  const missing = models.find(({ state }) => state === 'missing')
  if (!missing) return ok('The files of its models are here.')
  return problem(
    `The file of ${missing.title} is missing.`,
    either(
      `Run \`zod model get ${missing.listed ? missing.name : 'FILE.gguf'}\`.`,
      'Get it again under Settings → Models.',
    ),
  )
}

async function checkMcpServers(ctx: Context): Promise<Findings> {
  const servers = (await callHost(ctx.hostFetch, 'GET /api/mcp')).filter(({ enabled }) => enabled)
  if (servers.length === 0) return ok('None is switched on.')
  return Promise.all(
    servers.map(async (server) => ({
      name: `MCP: ${server.name}`,
      ...(await checkMcpServer(ctx, server)),
    })),
  )
}

async function checkMcpServer(ctx: Context, server: McpServer): Promise<Finding> {
  const { name } = server
  // Starting one again would cut off the calls that it is answering.
  const inUse = server.status === 'running' || server.status === 'starting'
  const { status, error, tools } = inUse ? server : await startServer(ctx, server)
  if (status === 'running') return ok(`It starts, and offers ${plural(tools.length, 'tool')}.`)
  if (status === 'starting') return warning('It is still starting.', 'Check again in a minute.')
  if (status === 'sign-in needed')
    return problem(
      'It needs you to sign in.',
      ctx.either(`Run \`zod mcp sign-in "${name}"\`.`, 'Sign in under Settings → Tools.'),
    )
  return problem(
    error ?? 'It did not start.',
    ctx.either(
      `Correct its config and run \`zod mcp import FILE --yes\`, or run \`zod mcp disable "${name}"\`.`,
      'Read its log under Settings → Tools. Then import a corrected config, or switch it off.',
    ),
  )
}

async function startServer({ hostFetch, clock }: Context, server: McpServer): Promise<McpServer> {
  const answered = new AbortController()
  const error = `It did not answer in ${MCP_LIMIT_MS / 1000} seconds.`
  const servers = await Promise.race([
    callHost(hostFetch, 'POST /api/mcp/restart', { name: server.name }),
    sleep(clock, MCP_LIMIT_MS, answered.signal),
  ]).finally(() => answered.abort())
  return servers?.find(({ name }) => name === server.name) ?? { ...server, status: 'failed', error }
}

async function checkEvents({ store, hostFetch, platform, either }: Context): Promise<Findings> {
  const running = await platform.hasRunner()
  const listeners = running ? await callHost(hostFetch, 'GET /api/listeners') : []
  const findings = listeners.map(({ title, problem: fault, address }) => ({
    name: `Events: ${title}`,
    ...(fault
      ? problem(fault, 'Zod keeps trying, and listens again once that is put right.')
      : ok(address ? `Listening at ${address}.` : 'Listening.')),
  }))
  for (const { id, name, enabled, schedule } of await list(store, queries.tasksWithEvents())) {
    if (!enabled || schedule.kind !== 'webhook') continue
    if ((await callHost(hostFetch, 'GET /api/hooks/task', { taskId: id })).hasSecret) continue
    const fix = either(`Run \`zod task secret ${id}\`.`, "Make one on the task's page.")
    findings.push({ name: `Events: ${name}`, ...problem('Its webhook has no secret yet.', fix) })
  }
  return findings
}

async function checkChannels({ store, clock, either }: Context): Promise<Findings> {
  const [channels, tasks] = [await everyRow(store, 'channels'), await everyRow(store, 'tasks')]
  const queues = new Map((await everyRow(store, 'queues')).map((queue) => [queue.id, queue]))
  const findings = channels.map((channel) => {
    const { state, text } = channelStatus(channel, queues.get(channel.id), clock.now())
    const fix = either(
      `Try \`zod channel test "${channel.name}"\`. \`zod channel add\` with --replace changes its address.`,
      'Test it or change its address under Settings → Channels.',
    )
    const finding =
      state === 'failing'
        ? problem(text, fix)
        : state === 'setup'
          ? warning(text, 'Its messages wait until then.')
          : ok(text)
    return { name: `Channel: ${channel.name}`, ...finding }
  })
  for (const task of tasks) {
    const queue = task.webhook ? queues.get(webhookIdOf(task.id)) : undefined
    const { state, text } = channelStatus({}, queue, clock.now())
    if (state === 'failing')
      findings.push({
        name: `Webhook: ${task.name}`,
        ...problem(text, "Check the task's webhook."),
      })
    for (const id of namedChannels(task).filter((id) => !channels.some((each) => each.id === id))) {
      const message = `"${task.name}" sends to it, but there is no such channel.`
      findings.push({ name: `Channel: ${id}`, ...problem(message, 'Add it, or edit the task.') })
    }
  }
  return findings
}

async function checkRunner({ store, clock, platform, either }: Context): Promise<Finding> {
  const now = clock.now()
  const [next] = await list(store, queries.progressByDueTime({ limit: 1 }))
  const [timer] = await list(store, queries.timersByDueTime({ limit: 1 }))
  const dueAt = Math.min(next?.nextDueAt ?? Infinity, timer?.dueAt ?? Infinity)
  const running = await platform.hasRunner()
  const listening = (await list(store, queries.tasksWithEvents())).some(({ enabled }) => enabled)
  if (!running && (dueAt !== Infinity || listening)) {
    return problem(
      'Nothing is running that would fire tasks.',
      either('Start `zod daemon`, or open the app.', 'Start `zod web` again, or restart Zod.'),
    )
  }
  if (isPaused(await readSettings(store), now))
    return warning(
      'All tasks are paused.',
      either('Run `zod resume`.', 'Resume them in the Scheduler.'),
    )
  if (now - dueAt > TASK_OVERDUE_MS) {
    return problem(
      `Work is overdue by ${formatDuration(now - dueAt)}.`,
      either(
        'Restart `zod daemon` or the app, and read its log.',
        'Restart Zod, and read its log.',
      ),
    )
  }
  const stopped = (await everyRow(store, 'progress')).filter(
    ({ pausedByFailures }) => pausedByFailures,
  )
  if (stopped.length > 0) {
    return warning(
      `Repeated failures have paused ${plural(stopped.length, 'task')}.`,
      either(
        '`zod task list` shows which, and `zod task enable TASK` resumes one.',
        'The Scheduler lists them under Needs attention.',
      ),
    )
  }
  if (!running) return ok('Nothing is running, and nothing is scheduled.')
  return ok(
    dueAt === Infinity
      ? 'It is running, and nothing is scheduled.'
      : `It is running. Next due: ${formatDate(dueAt, now)}.`,
  )
}
