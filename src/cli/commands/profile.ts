import type { Command } from 'commander'
import { search } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { describeLastPing } from '@core/api/heartbeat'
import type { Heartbeat } from '@core/api/types'
import { describeDuration } from '@core/schedule/describe'
import { parseDuration, parseInstant } from '@core/schedule/words'
import { localZone } from '@core/schedule/zone'
import type { Settings } from '@core/schema'
import { queries } from '@core/store/queries'
import { readSettings, updateSettings } from '@core/store/settings'
import { list } from '@core/store/transact'
import { orNone, within } from '@core/transfer/values'
import { formatDate } from '@core/util/format'
import { promptSizeProblem } from '@core/util/limits'
import { oneLine } from '@core/util/text'
import { action, type Cli, type Result } from '../action'
import { countFor, roundsFlag } from '../flags'
import { facts, table } from '../output/table'
import { iso } from '../output/text'

export function register(program: Command): void {
  program
    .command('search')
    .description('search all sessions and runs')
    .argument('<words...>', 'all of them must occur')
    .option('--since <date>', 'only from this day or time on')
    .option('--limit <n>', 'at most this many', countFor('--limit', 200), 20)
    .action(action(find))
  program
    .command('sessions')
    .description('list sessions, newest first')
    .option('--limit <n>', 'at most this many', countFor('--limit'), 20)
    .action(action(listSessions))
  program
    .command('settings')
    .description('show or change how tasks run and how long history is kept')
    .option('--slots <n>', 'how many tasks run at once', countFor('--slots', 20))
    .option('--rounds <n>', 'how many times the model may call tools, up to 200', roundsFlag)
    .option('--system-prompt <text>', 'what every chat and run begins with, or "default"')
    .option('--keep-runs <days>', 'how long runs are kept, or "forever"')
    .option('--keep-sessions <days>', 'the same, for the sessions that tasks made')
    .option('--heartbeat <url>', 'ping this address while Zod is healthy, or "none"')
    .option('--heartbeat-every <length>', 'how often (default: 5m)')
    .action(action(settings))
}

async function find(
  { hostFetch, clock }: Cli,
  words: string[],
  options: { since?: string; limit: number },
): Promise<Result> {
  const now = clock.now()
  const since = options.since ? parseInstant(options.since, now, localZone(), 'start') : undefined
  const hits = await search(hostFetch, { query: words.join(' '), since, limit: options.limit })
  const rows = hits.map(({ at, title, snippet, runId, sessionId }) => [
    formatDate(at, now),
    runId ? `run ${runId}` : `session ${sessionId}`,
    title,
    snippet,
  ])
  return {
    json: hits.map((hit) => ({ ...hit, at: iso(hit.at) })),
    text: () => table(['when', 'in', 'title', 'text'], rows, 'Nothing matches.'),
  }
}

async function listSessions({ store, clock }: Cli, { limit }: { limit: number }): Promise<Result> {
  const sessions = await list(store, queries.sessions({ reverse: true, limit }))
  const rows = sessions.map(({ id, updatedAt, title }) => [
    id,
    formatDate(updatedAt, clock.now()),
    title,
  ])
  return {
    json: sessions.map(({ id, title, taskId, updatedAt }) => ({
      ...{ id, title, taskId },
      updatedAt: iso(updatedAt),
    })),
    text: () => table(['id', 'updated', 'title'], rows, 'No sessions yet.'),
  }
}

interface SettingsFlags {
  slots?: number
  rounds?: number
  systemPrompt?: string
  keepRuns?: string
  keepSessions?: string
}

async function settings(cli: Cli, given: SettingsFlags & HeartbeatFlags): Promise<Result> {
  const { store, clock } = cli
  const days = (flag: string, text: string): number | null =>
    text === 'forever' ? null : countFor(flag)(text)
  const change: Partial<Settings> = {}
  if (given.slots !== undefined) change.maxActiveRuns = given.slots
  if (given.rounds !== undefined) change.rounds = given.rounds
  if (given.systemPrompt !== undefined) {
    const tooLong = promptSizeProblem(given.systemPrompt)
    if (tooLong) throw tooLong
    change.systemPrompt = given.systemPrompt === 'default' ? null : given.systemPrompt
  }
  if (given.keepRuns !== undefined) change.keepRunsDays = days('--keep-runs', given.keepRuns)
  if (given.keepSessions !== undefined) {
    change.keepRunSessionsDays = days('--keep-sessions', given.keepSessions)
  }
  const heartbeat = await changeHeartbeat(cli, given)
  if (Object.keys(change).length > 0) await updateSettings(store, change)

  const { maxActiveRuns, keepRunsDays, keepRunSessionsDays, rounds, systemPrompt } =
    await readSettings(store)
  const kept = (count: number | null): string => (count === null ? 'forever' : `${count} days`)
  return {
    json: {
      slots: maxActiveRuns,
      rounds,
      systemPrompt,
      keepRuns: keepRunsDays,
      keepSessions: keepRunSessionsDays,
      heartbeat: heartbeat && {
        ...heartbeat,
        last: heartbeat.last ? { ...heartbeat.last, at: iso(heartbeat.last.at) } : null,
      },
    },
    text: () =>
      facts({
        Slots: String(maxActiveRuns),
        Rounds: String(rounds),
        'System prompt': systemPrompt === null ? 'built in' : oneLine(systemPrompt, 200) || 'empty',
        'Keep runs': kept(keepRunsDays),
        'Keep sessions': kept(keepRunSessionsDays),
        Heartbeat: heartbeat
          ? `${heartbeat.host}, every ${describeDuration(heartbeat.everyMs)}`
          : 'off',
        'Last ping': heartbeat && describeLastPing(heartbeat, clock.now()),
      }),
  }
}

interface HeartbeatFlags {
  heartbeat?: string
  heartbeatEvery?: string
}

function changeHeartbeat(
  { hostFetch }: Cli,
  { heartbeat, heartbeatEvery }: HeartbeatFlags,
): Promise<Heartbeat | null> {
  if (heartbeat === undefined && heartbeatEvery === undefined)
    return callHost(hostFetch, 'GET /api/heartbeat')
  const url = orNone(heartbeat ?? '', String) ?? null
  const everyMs =
    heartbeatEvery === undefined
      ? undefined
      : within('--heartbeat-every', () => parseDuration(heartbeatEvery))
  return callHost(hostFetch, 'POST /api/heartbeat', { url, everyMs })
}
