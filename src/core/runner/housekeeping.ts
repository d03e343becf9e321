// When housekeeping is due, and how far the clock can be trusted with deleting.
//
// Nothing on one computer tells a clock that is a year ahead from a year in a drawer, except that
// a wrong clock gets put right. So a reading of the clock is trusted only after Zod has been awake
// for a while without the clock going back, and deleting goes by the latest trusted reading.
import { raiseAlert } from '../delivery/alerts'
import { queries } from '../store/queries'
import { list, read, transact, type AppContext } from '../store/transact'
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../util/clock'
import { messageOf } from '../util/errors'
import { dayOf, formatDuration, plural } from '../util/format'
import { applyRetention } from './retention'

const FIRST_CHECK_MS = 30_000
const CHECK_MS = MINUTE_MS
const RETRY_MS = HOUR_MS
/** Time awake that a reading needs, for each day by which it is past the trusted one. */
const PROBATION_PER_DAY_MS = 10 * MINUTE_MS
const LONGEST_PROBATION_MS = 3 * DAY_MS
/** Rarely, because in the tray each commit opens the bridge page. */
const SAVE_EVERY_MS = 5 * MINUTE_MS

export interface HousekeepingOptions extends AppContext {
  /** Makes the day's backup, if there is none. It keeps the backups that a jump would push out. */
  backUp?(now: number): Promise<void>
  /** False for `zod web`, whose page applies retention and stores the trusted time. */
  retains?: boolean
  /** While this is false, nothing is done. */
  isOwner?(): boolean
  onError(error: unknown): void
  /** For the log. */
  onNote?(message: string): void
}

export interface Housekeeping {
  /** Does every job, due or not, within what the clock is trusted for. Never rejects. */
  runAll(): Promise<void>
  stop(): void
}

interface Trust {
  trustedAt: number
  /** A reading from a later day, or 0. */
  candidateAt: number
  /** Time awake since that reading. It adds up across sleeps and restarts. */
  awakeMs: number
}

interface Job {
  failureTitle: string
  /** The job is due when this differs from what it was at the last success. */
  period(trust: Trust, now: number): string
  run(trust: Trust, now: number): Promise<void>
}

/** Each job is done when it is overdue, whether or not the other failed. Checks go by timers, not by the date. */
export function startHousekeeping(options: HousekeepingOptions): Housekeeping {
  const { store, clock, retains = true, isOwner = () => true, onError } = options
  const startedAt = clock.now()
  const jobs = jobsOf(options).map((job) => ({
    ...job,
    doneFor: '',
    restMs: 0,
    failure: '',
    toldOn: '',
  }))
  let trust: Trust | undefined
  let saved: Trust | undefined
  let busy = false
  let stopped = false
  let cancelTimer = checkAfter(FIRST_CHECK_MS)

  function checkAfter(delayMs: number): () => void {
    return clock.after(delayMs, () => {
      cancelTimer = checkAfter(CHECK_MS)
      if (trust) trust = { ...trust, awakeMs: trust.awakeMs + delayMs }
      for (const job of jobs) job.restMs -= delayMs
      void check('due')
    })
  }

  async function check(which: 'none' | 'due' | 'all'): Promise<void> {
    if (busy || stopped || !isOwner()) return
    busy = true
    try {
      const now = clock.now()
      const current = await updateTrust(now)
      for (const job of which === 'none' ? [] : jobs) {
        const period = job.period(current, now)
        if (!stopped && (which === 'all' || (period !== job.doneFor && job.restMs <= 0))) {
          try {
            await job.run(current, now)
            Object.assign(job, { doneFor: period, failure: '' })
          } catch (error) {
            if (!stopped) onError(error)
            Object.assign(job, { restMs: RETRY_MS, failure: messageOf(error) })
          }
        }
        if (job.failure && !stopped) await tellOfFailure(job, now)
      }
    } finally {
      busy = false
    }
  }

  /** Once a day. If the store cannot take the alert, as with no tab open, each check tries again. */
  async function tellOfFailure(job: (typeof jobs)[number], now: number): Promise<void> {
    if (job.toldOn === dayOf(now)) return
    const alert = {
      title: job.failureTitle,
      body: `${job.failure.replace(/\.?$/, '.')} Zod tries again every hour.`,
    }
    await transact(store, (tx) => raiseAlert(tx, alert, now)).then(
      () => (job.toldOn = dayOf(now)),
      () => undefined,
    )
  }

  /** Without the store, no time is trusted. The backup still runs, and reports what is wrong. */
  async function updateTrust(now: number): Promise<Trust> {
    try {
      trust ??= saved = await loadTrust(options, startedAt)
    } catch (error) {
      onError(error)
      return { trustedAt: 0, candidateAt: 0, awakeMs: 0 }
    }
    const next = advance(trust, now)
    const days = Math.floor((next.candidateAt - next.trustedAt) / DAY_MS)
    if (next.candidateAt !== trust.candidateAt && days >= 2)
      options.onNote?.(
        `The date is ${plural(days, 'day')} later than when Zod last ran. In case the clock is wrong, ` +
          `nothing is deleted by that date until Zod has run for ${formatDuration(probationMs(next))}.`,
      )
    trust = next
    if (retains && isWorthSaving(next, saved)) {
      saved = next
      await saveTrust(options, next).catch(onError)
    }
    return next
  }

  // At once, so that a short start with a wrong clock does not leave its runs as the only evidence.
  void check('none')
  return {
    runAll: () => check('all'),
    stop() {
      stopped = true
      cancelTimer()
    },
  }
}

function jobsOf({ store, clock, backUp, retains = true }: HousekeepingOptions): Job[] {
  const backup: Job | undefined = backUp && {
    failureTitle: 'The daily backup had a problem',
    // Hourly as well, because a second backup folder may have been away.
    period: (_, now) => `${dayOf(now)} ${Math.floor(now / HOUR_MS)}`,
    run: (_, now) => backUp(now),
  }
  const retention: Job = {
    failureTitle: 'Old history could not be deleted',
    period: ({ trustedAt }) => dayOf(trustedAt),
    run: ({ trustedAt }) => applyRetention({ store, clock: { ...clock, now: () => trustedAt } }),
  }
  return [...(backup ? [backup] : []), ...(retains ? [retention] : [])]
}

function probationMs({ trustedAt, candidateAt }: Trust): number {
  const days = Math.max(1, Math.round((candidateAt - trustedAt) / DAY_MS))
  return Math.min(days * PROBATION_PER_DAY_MS, LONGEST_PROBATION_MS)
}

function advance(trust: Trust, now: number): Trust {
  const isPending = trust.candidateAt > 0 && trust.candidateAt <= now
  if (isPending && trust.awakeMs < probationMs(trust)) return trust
  const trustedAt = isPending ? trust.candidateAt : Math.min(trust.trustedAt, now)
  return { trustedAt, candidateAt: dayOf(trustedAt) === dayOf(now) ? 0 : now, awakeMs: 0 }
}

function isWorthSaving(trust: Trust, saved: Trust | undefined): boolean {
  if (trust.trustedAt !== saved?.trustedAt || trust.candidateAt !== saved.candidateAt) return true
  return trust.awakeMs - saved.awakeMs >= SAVE_EVERY_MS
}

/** Counters, because those describe one store and stay out of an export. */
const COUNTERS: Record<keyof Trust, string> = {
  trustedAt: 'clock-trusted',
  candidateAt: 'clock-candidate',
  awakeMs: 'clock-awake',
}

async function loadTrust({ store }: AppContext, startedAt: number): Promise<Trust> {
  const [trustedAt, candidateAt = 0, awakeMs = 0] = await Promise.all(
    Object.values(COUNTERS).map(async (id) => (await read(store, 'counters', id))?.count),
  )
  if (trustedAt !== undefined) return { trustedAt, candidateAt, awakeMs }
  // The first time, the history from before this start shows what the date was.
  const newest = { to: startedAt - 1, reverse: true, limit: 1 }
  const [[run], [session]] = await Promise.all([
    list(store, queries.runs(newest)),
    list(store, queries.sessions(newest)),
  ])
  return { trustedAt: run?.createdAt ?? session?.updatedAt ?? startedAt, candidateAt, awakeMs }
}

function saveTrust({ store }: AppContext, trust: Trust): Promise<void> {
  return transact(store, async (tx) => {
    // An empty profile stays empty, because an app or a browser takes such a one without asking.
    if ((await tx.scan(queries.runs({ limit: 1 }))).length === 0) return
    for (const key of Object.keys(COUNTERS) as (keyof Trust)[])
      tx.put('counters', { id: COUNTERS[key], count: trust[key] })
  })
}
