import { queueLegacyPosts } from '../delivery/channels/legacy-posts'
import { freeSlots } from '../runs/claim'
import { cancelOpenRun } from '../runs/finish'
import { LEASE_MS } from '../runs/lease'
import { UNTIL_RESUMED, type Settings } from '../schema'
import { queries } from '../store/queries'
import { isPaused } from '../store/settings'
import { list, read, transact } from '../store/transact'
import { CLOCK_SLACK_MS, sleep } from '../util/clock'
import {
  findDueWork,
  processDueWork,
  QUEUE_HEAD,
  readQueue,
  withResumable,
  type DueWork,
  type Queue,
} from './due-work'
import { createActiveRuns, Stopped, type ActiveOptions } from './execute'
import { createPicker, followerDelayMs } from './picker'
import { followClockBack } from './rewind'

const RETRY_TICK_MS = 5_000
const HOST_RETRY_MS = 1_000
const POLL_MS = 200
/** While runs follow one another from the backlog, other work waits this long for a tick. */
const BUSY_TICK_MS = 100
/** After this many passes over the same work, the scheduler stops repeating them back to back. */
const MAX_REPEATS = 5
const STUCK_TICK_MS = 1_000
/** A tick this much later than planned means that the machine slept. */
const OVERSLEPT_MS = 5_000

export interface SchedulerOptions extends ActiveOptions {
  isPreferred(settings: Settings): boolean
  /** For a runner whose host can be away. While it is, nothing starts and due times wait. */
  isHostUp?(): Promise<boolean>
}

export interface Scheduler {
  /** Starts whatever is due, and sets a timer for what comes next. Never rejects. */
  tick(): Promise<void>
  /** Call it after a commit. The preferred runner ticks at once, and others shortly after. */
  nudge(): void
  /** Executes one queued run in this runner. Resolves when it has ended or is waiting. */
  start(runId: string): Promise<void>
  /** Cancels a run, and keeps its text so far. For a run in another runner, that is `said`. */
  stop(runId: string, said?: string): Promise<void>
  /** Whether the last tick could read the store and commit what was due. */
  isWorking(): boolean
  activeCount(): number
  /** The earliest time at which anything needs a runner, as of the last tick. */
  nextWakeAt(): number | null
  /** Ticks start nothing before this time, or `UNTIL_RESUMED`. Replaces an earlier call. */
  suspendUntil(untilMs: number): void
  /** Starts nothing new, and returns the active runs to the queue. */
  close(): Promise<void>
}

const needsHost = ({ tasks, abandoned, outgoing }: DueWork, { runs }: Queue): boolean =>
  [tasks, abandoned, outgoing, runs].some(({ length }) => length > 0)

export function createScheduler(options: SchedulerOptions): Scheduler {
  const { store, clock, runner, onError } = options
  const pick = createPicker(runner, options.isPreferred)
  const active = createActiveRuns(options, (isSupplied) => {
    if (isSupplied) tickWithin(BUSY_TICK_MS)
    else if (ticks) void tick()
  })
  let ticking: Promise<void> | undefined
  let tickAgain = false
  /** A runner that never ticks, such as a command, runs only what it is told to start. */
  let ticks = false
  let closed = false
  let suspendedUntil = 0
  let suspendedAt = 0
  let rewoundAt = -Infinity
  /** There may be more rows than one batch. */
  let hasMoreToRewind = false
  let hasQueuedLegacyPosts = false
  let working = true
  let delayMs = 0
  let wakeAt = Infinity
  let lastWork = ''
  let repeats = 0
  let cancelTimer = (): void => undefined

  /** Reads the store once and starts what is due. Returns when to do so again. */
  async function pass(): Promise<number> {
    const slept = suspendedUntil > 0 || clock.now() - wakeAt > OVERSLEPT_MS
    suspendedUntil = 0
    await rewind()
    if (!hasQueuedLegacyPosts) await transact(store, (tx) => queueLegacyPosts(tx, clock.now()))
    hasQueuedLegacyPosts = true
    const abortLost = active.watchLeases()
    const { settings, work, queue } = await findDueWork(options)
    abortLost(queue.leases)
    delayMs = options.isPreferred(settings) ? 0 : followerDelayMs(settings)

    if (options.isHostUp && needsHost(work, queue) && !(await options.isHostUp()))
      return passWithoutHost(work)

    // The next tick learns when the queue is due again.
    for (const id of work.outgoing) void active.send(id).then(() => tickWithin(POLL_MS))
    const abandoned = work.abandoned.filter((id) => !active.has(id))
    const { changed, errors } = await processDueWork(options, { ...work, abandoned }, slept)
    working = errors.length === 0
    if (!working) onError(errors[0])

    const { leases, runs } = changed ? await readQueueAgain(settings) : queue
    // A run that has just parked is still active here. It causes another tick when it leaves.
    const others = runs.filter(({ id }) => !active.has(id))
    const { picks, backlog, nextAt } = pick({ leases, runs: others }, settings, clock.now())
    // A host that can be away is asked before each start.
    if (!options.isHostUp && !isSuspended(clock.now()))
      active.setBacklog({ runIds: backlog, settings })
    const won = await Promise.all(
      picks.map(({ runId, slot }) => active.claim(runId, slot, settings)),
    )
    if (isStuck({ ...work, outgoing: [], abandoned, picks }, changed || picks.length > 0)) {
      if (repeats === MAX_REPEATS) onError(new Error(`Due work is not getting done: ${lastWork}`))
      tickAgain = false
      return Math.min(nextAt, clock.now() + STUCK_TICK_MS)
    }
    // Go again after a change or a lost claim, or if the queue may be longer than what was read.
    if (changed || won.includes(false) || won.length >= QUEUE_HEAD) tickAgain = true
    const leaseEndsAt = won.length > 0 ? clock.now() + LEASE_MS : Infinity

    // Failed work stays due, and so does an outgoing message until its attempt is committed.
    const restMs = errors.length > 0 ? RETRY_TICK_MS : work.outgoing.length > 0 ? POLL_MS : 0
    const workAt = Math.max(work.nextAt + delayMs, clock.now() + restMs)
    return Math.min(
      workAt,
      nextAt,
      leaseEndsAt,
      hasMoreToRewind ? rewoundAt + CLOCK_SLACK_MS : Infinity,
    )
  }

  /** At most once a second, so that a burst of runs does not pay for it. */
  async function rewind(): Promise<void> {
    const now = clock.now()
    if (now >= rewoundAt && now < rewoundAt + CLOCK_SLACK_MS) return
    const { changed, errors } = await followClockBack(options)
    if (errors.length > 0) onError(errors[0])
    rewoundAt = now
    hasMoreToRewind = changed
  }

  /** Reminders and alerts need no host. */
  async function passWithoutHost(work: DueWork): Promise<number> {
    const { errors } = await processDueWork(options, { ...work, tasks: [], abandoned: [] }, false)
    if (errors.length > 0) onError(errors[0])
    return clock.now() + HOST_RETRY_MS
  }

  async function readQueueAgain(settings: Settings): Promise<Queue> {
    const queue = await readQueue(store)
    return isPaused(settings, clock.now()) ? withResumable(store, queue) : queue
  }

  /** A wait that began before the clock was set back would last as much longer, so it ends. */
  const isSuspended = (now: number): boolean =>
    now < suspendedUntil &&
    (suspendedUntil === UNTIL_RESUMED || now >= suspendedAt - CLOCK_SLACK_MS)

  async function tickUntilSettled(): Promise<void> {
    let nextAt: number
    do {
      tickAgain = false
      nextAt = isSuspended(clock.now()) ? suspendedUntil : await pass().catch(failed)
    } while (tickAgain && !closed)
    ticking = undefined
    arm(nextAt)
  }

  /** Whether several passes in a row have found the same work, and so none could finish it. */
  function isStuck(found: object, hasWork: boolean): boolean {
    const work = hasWork ? JSON.stringify(found) : ''
    repeats = work && work === lastWork ? repeats + 1 : 0
    lastWork = work
    return repeats >= MAX_REPEATS
  }

  function failed(error: unknown): number {
    working = false
    onError(error)
    tickAgain = false
    return clock.now() + RETRY_TICK_MS
  }

  function arm(at: number): void {
    wakeAt = at
    cancelTimer()
    if (!closed && at !== Infinity) cancelTimer = clock.after(at - clock.now(), () => void tick())
  }

  function tick(): Promise<void> {
    if (closed) return Promise.resolve()
    ticks = true
    tickAgain = true
    return (ticking ??= Promise.resolve().then(tickUntilSettled))
  }

  function tickWithin(ms: number): void {
    if (ticking || ms === 0) void tick()
    else arm(Math.min(wakeAt, clock.now() + ms))
  }

  async function start(runId: string): Promise<void> {
    await active.leave(runId)
    for (let tries = 0; !closed; tries++) {
      const [run, { settings, work, queue }] = await Promise.all([
        read(store, 'runs', runId),
        findDueWork(options),
      ])
      if (run?.status !== 'queued') break
      const slot = run.trigger === 'chat' ? runId : freeSlots(queue.leases, settings)[0]
      if (slot !== undefined && (await active.claim(runId, slot, settings))) break
      // With no other runner alive, a crashed one would keep its slot for ever.
      const abandoned = work.abandoned.filter((id) => !active.has(id))
      await processDueWork(
        options,
        { ...work, abandoned, tasks: [], silent: [], timers: [] },
        false,
      )
      if (tries > 0) await sleep(clock, POLL_MS)
    }
    await active.leave(runId)
    // With no ticks, nothing else would send this run's result.
    const messages = ticks ? [] : await list(store, queries.outgoingOfRun(runId))
    await Promise.all(messages.map(({ channelId }) => active.send(channelId)))
  }

  return {
    tick,
    nudge: () => tickWithin(delayMs),
    start,
    async stop(runId, said) {
      await active.leave(runId, new Stopped())
      await transact(store, (tx) => cancelOpenRun(tx, runId, 'You stopped it.', clock.now(), said))
    },
    isWorking: () => working,
    activeCount: active.count,
    nextWakeAt: () => (wakeAt === Infinity ? null : wakeAt),
    suspendUntil(untilMs) {
      suspendedUntil = untilMs
      suspendedAt = clock.now()
      active.setBacklog(undefined)
      if (ticks) arm(untilMs)
    },
    async close() {
      closed = true
      cancelTimer()
      await Promise.all([active.close(), ticking])
    },
  }
}
