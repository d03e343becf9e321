import { sleep } from '../ports/clock'
import type { RunnerKind, Settings } from '../records'
import { claimRun, freeSlots } from '../runs/claim'
import type { World } from '../runs/env'
import { execute, HandedBack, Stopped } from '../runs/execute'
import { cancelIn } from '../runs/finish'
import { LeaseLost } from '../runs/lease'
import { postWebhook } from '../runs/webhook'
import { read, transact } from '../store/transact'
import { doChores } from './chores'
import { createPicker } from './pick'
import { readQueue, survey } from './survey'

export type { LiveEvent } from '../runs/env'

const RETRY_TICK_MS = 5_000
const POLL_MS = 200
/** A tick this much later than planned means that the machine slept. */
const OVERSLEPT_MS = 5_000

export interface SchedulerOptions extends World {
  runner: RunnerKind
  hasFirstPick(settings: Settings): boolean
  onError(error: unknown): void
  onActive?(count: number): void
}

export interface Scheduler {
  /** Takes up whatever is due, and arms a timer for what comes next. Never rejects. */
  tick(): Promise<void>
  /** Runs a queued run here, as soon as it has its turn. Resolves when it is no longer here or queued. */
  start(runId: string): Promise<void>
  /** Cancels a run. If it is running here, what it has said so far is kept. */
  stop(runId: string): Promise<void>
  activeCount(): number
  /** The earliest time at which anything needs a runner, as of the last tick. */
  nextWakeAt(): number | null
  /** Ticks take nothing up before this time. Replaces an earlier hold. */
  hold(untilMs: number): void
  /** Takes nothing new, and waits for the active runs. */
  drain(): Promise<void>
  /** Takes nothing new, and hands the active runs back. */
  close(): Promise<void>
}

interface Active {
  token: string
  controller: AbortController
  done: Promise<void>
}

export function createScheduler(options: SchedulerOptions): Scheduler {
  const { store, clock, runner, onError } = options
  const pick = createPicker(runner, options.hasFirstPick)
  const active = new Map<string, Active>()
  const posting = new Map<string, Promise<void>>()
  const claiming = new Set<Promise<unknown>>()
  let ticking: Promise<void> | undefined
  let tickAgain = false
  /** A runner that never ticks, such as a command, runs only what it is told to start. */
  let ticks = false
  let closed = false
  let heldUntil = 0
  let wakeAt = Infinity
  let cancelTimer = (): void => undefined

  async function launch(
    runId: string,
    slot: string,
    settings: Settings,
  ): Promise<Active | undefined> {
    // A run that was parked a moment ago may still be on its way out.
    await active.get(runId)?.done
    const claim = closed ? undefined : await claimRun(options, { runId, slot, runner, settings })
    if (!claim) return undefined
    const controller = new AbortController()
    const done = execute(options, claim, controller)
      .catch(onError)
      .finally(() => {
        if (active.get(runId) === entry) active.delete(runId)
        options.onActive?.(active.size)
        if (ticks) void tick()
      })
    const entry = { token: claim.lease.token, controller, done }
    active.set(runId, entry)
    options.onActive?.(active.size)
    return entry
  }

  function claim(runId: string, slot: string, settings: Settings): Promise<Active | undefined> {
    const launching = launch(runId, slot, settings).finally(() => claiming.delete(launching))
    claiming.add(launching)
    return launching
  }

  function post(runId: string): void {
    if (!posting.has(runId))
      posting.set(
        runId,
        postWebhook(options, runId)
          .catch(onError)
          .finally(() => posting.delete(runId)),
      )
  }

  /** One look at the store. Gives the time of the next. */
  async function pass(): Promise<number> {
    const slept = heldUntil > 0 || clock.now() - wakeAt > OVERSLEPT_MS
    heldUntil = 0
    // Listed before the survey, which cannot show the lease of a run claimed meanwhile.
    const mine = [...active.values()]
    const { settings, chores, queue } = await survey(options)
    for (const { token, controller } of mine)
      if (!queue.leases.some((lease) => lease.token === token)) controller.abort(new LeaseLost())

    chores.lapsed = chores.lapsed.filter((id) => !active.has(id))
    chores.webhooks.forEach(post)
    const busy = [chores.lapsed, chores.orphans, chores.expired, chores.tasks, chores.timers].some(
      (ids) => ids.length > 0,
    )
    if (busy) await doChores(options, chores, slept)

    const { picks, nextAt } = pick(busy ? await readQueue(store) : queue, settings, clock.now())
    await Promise.all(picks.map(({ runId, slot }) => claim(runId, slot, settings)))
    if (busy || picks.length > 0) tickAgain = true
    // A webhook that is due stays so until its attempt is committed.
    return Math.min(
      Math.max(chores.nextAt, chores.webhooks.length > 0 ? clock.now() + POLL_MS : 0),
      nextAt,
    )
  }

  async function tickUntilSettled(): Promise<void> {
    let nextAt: number
    do {
      tickAgain = false
      nextAt = clock.now() < heldUntil ? heldUntil : await pass().catch(failed)
    } while (tickAgain && !closed)
    ticking = undefined
    arm(nextAt)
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
    for (let tries = 0; !closed; tries++) {
      const [run, { settings, chores, queue }] = await Promise.all([
        read(store, 'runs', runId),
        survey(options),
      ])
      if (run?.status !== 'queued') break
      const slot = run.trigger === 'chat' ? runId : freeSlots(queue.leases, settings)[0]
      if (slot !== undefined && (await claim(runId, slot, settings))) break
      // With no other runner alive, a crashed one would keep its slot for ever.
      const lapsed = chores.lapsed.filter((id) => !active.has(id))
      await doChores(options, { ...chores, lapsed, tasks: [], timers: [] }, false)
      if (tries > 0) await sleep(clock, POLL_MS)
    }
    await active.get(runId)?.done
    if (!ticks) await postWebhook(options, runId)
  }

  async function stop(runId: string): Promise<void> {
    const here = active.get(runId)
    here?.controller.abort(new Stopped())
    await here?.done
    await transact(store, (tx) => cancelIn(tx, runId, 'You stopped it.', clock.now()))
  }

  async function shutDown(reason?: Error): Promise<void> {
    closed = true
    cancelTimer()
    await Promise.allSettled([ticking, ...claiming])
    if (reason) for (const { controller } of active.values()) controller.abort(reason)
    await Promise.all([...active.values()].map(({ done }) => done))
    if (!reason) await Promise.all(posting.values())
  }

  return {
    tick,
    start,
    stop,
    activeCount: () => active.size,
    nextWakeAt: () => (wakeAt === Infinity ? null : wakeAt),
    hold(untilMs) {
      heldUntil = untilMs
      if (ticks) arm(untilMs)
    },
    drain: () => shutDown(),
    close: () => shutDown(new HandedBack()),
  }
}
