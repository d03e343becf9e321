import { SENDERS } from '../delivery/channels'
import { freeSlots } from '../runs/claim'
import { cancelOpenRun } from '../runs/finish'
import { LEASE_MS } from '../runs/lease'
import type { Settings } from '../schema'
import { read, transact } from '../store/transact'
import { sleep } from '../util/clock'
import { findDueWork, processDueWork, QUEUE_HEAD, readQueue } from './due-work'
import { createActiveRuns, Stopped, type ActiveOptions } from './execute'
import { createPicker, followerDelayMs } from './picker'

const RETRY_TICK_MS = 5_000
const POLL_MS = 200
/** After this many passes over the same work, the scheduler stops repeating them back to back. */
const MAX_REPEATS = 5
const STUCK_TICK_MS = 1_000
/** A tick this much later than planned means that the machine slept. */
const OVERSLEPT_MS = 5_000

export interface SchedulerOptions extends ActiveOptions {
  isPreferred(settings: Settings): boolean
}

export interface Scheduler {
  /** Starts whatever is due, and sets a timer for what comes next. Never rejects. */
  tick(): Promise<void>
  /** Call it after a commit. The preferred runner ticks at once, and others shortly after. */
  nudge(): void
  /** Executes one queued run in this runner. Resolves when it has ended or is waiting. */
  start(runId: string): Promise<void>
  /** Cancels a run. If it is running here, what it has said so far is kept. */
  stop(runId: string): Promise<void>
  activeCount(): number
  /** The earliest time at which anything needs a runner, as of the last tick. */
  nextWakeAt(): number | null
  /** Ticks start nothing before this time. Replaces an earlier call. */
  suspendUntil(untilMs: number): void
  /** Starts nothing new, and returns the active runs to the queue. */
  close(): Promise<void>
}

export function createScheduler(options: SchedulerOptions): Scheduler {
  const { store, clock, runner, onError } = options
  const pick = createPicker(runner, options.isPreferred)
  const active = createActiveRuns(options, () => ticks && void tick())
  let ticking: Promise<void> | undefined
  let tickAgain = false
  /** A runner that never ticks, such as a command, runs only what it is told to start. */
  let ticks = false
  let closed = false
  let suspendedUntil = 0
  let delayMs = 0
  let wakeAt = Infinity
  let lastWork = ''
  let repeats = 0
  let cancelTimer = (): void => undefined

  /** Reads the store once and starts what is due. Returns when to do so again. */
  async function pass(): Promise<number> {
    const slept = suspendedUntil > 0 || clock.now() - wakeAt > OVERSLEPT_MS
    suspendedUntil = 0
    const abortLost = active.watchLeases()
    const { settings, work, queue } = await findDueWork(options)
    abortLost(queue.leases)
    delayMs = options.isPreferred(settings) ? 0 : followerDelayMs(settings)

    for (const outgoing of work.outgoing) void active.send(outgoing)
    const abandoned = work.abandoned.filter((id) => !active.has(id))
    const { changed, errors } = await processDueWork(options, { ...work, abandoned }, slept)
    if (errors.length > 0) onError(errors[0])

    const { leases, runs } = changed ? await readQueue(store) : queue
    // A run that has just parked is still active here. It causes another tick when it leaves.
    const others = runs.filter(({ id }) => !active.has(id))
    const { picks, nextAt } = pick({ leases, runs: others }, settings, clock.now())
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
    return Math.min(workAt, nextAt, leaseEndsAt)
  }

  async function tickUntilSettled(): Promise<void> {
    let nextAt: number
    do {
      tickAgain = false
      nextAt = clock.now() < suspendedUntil ? suspendedUntil : await pass().catch(failed)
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
      await processDueWork(options, { ...work, abandoned, tasks: [], timers: [] }, false)
      if (tries > 0) await sleep(clock, POLL_MS)
    }
    await active.leave(runId)
    // With no ticks, nothing else would send this run's result.
    if (!ticks) await Promise.all(SENDERS.map((sender) => active.send({ sender, id: runId })))
  }

  return {
    tick,
    nudge() {
      if (ticking || delayMs === 0) void tick()
      else arm(Math.min(wakeAt, clock.now() + delayMs))
    },
    start,
    async stop(runId) {
      await active.leave(runId, new Stopped())
      await transact(store, (tx) => cancelOpenRun(tx, runId, 'You stopped it.', clock.now()))
    },
    activeCount: active.count,
    nextWakeAt: () => (wakeAt === Infinity ? null : wakeAt),
    suspendUntil(untilMs) {
      suspendedUntil = untilMs
      if (ticks) arm(untilMs)
    },
    async close() {
      closed = true
      cancelTimer()
      await Promise.all([active.close(), ticking])
    },
  }
}
