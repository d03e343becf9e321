import type { Carryover, Timer } from '../schema'
import type { Store } from '../store/port'
import { read, type Transaction } from '../store/transact'
import { DAY_MS, wasMissed } from '../util/clock'
import { newId } from '../util/ids'
import { MIN_TIMER_INTERVAL_MS } from '../util/limits'
import { announce } from './channels'
import { append, newSession } from './sessions'

/** The session for reminders whose timer has no session. */
export const REMINDERS_SESSION = 'reminders'

/** The row of `carryover` that has the former timers, and of `counters` that has their latest `changedAt`. */
export const FORMER_TIMERS = 'former-timers'
const KEEP_FORMER_MS = 7 * DAY_MS
const MAX_FORMER = 200

type FormerTimers = NonNullable<Carryover['formerTimers']>

/** A timer that is due gives a message and a notice, once however many times it was missed. */
export async function fireTimer(tx: Transaction, id: string, now: number): Promise<void> {
  const timer = await tx.get('timers', id)
  if (!timer || timer.dueAt > now) return
  if (wasMissed(timer.dueAt, now)) {
    // The clock may have been behind, and have just been put right.
    if (await restoreTimers(tx, now, id)) return
    // Or it may be ahead now.
    await keepFormer(tx, timer, now)
  }
  const home =
    (await tx.get('sessions', timer.sessionId ?? REMINDERS_SESSION)) ??
    (await tx.get('sessions', REMINDERS_SESSION)) ??
    newSession({ id: REMINDERS_SESSION, title: 'Reminders' }, now)
  const message = {
    id: newId(),
    role: 'assistant',
    text: `Reminder: ${timer.message}`,
    report: null,
  } as const
  const { id: sessionId } = append(tx, home, [message], now)
  const link = { sessionId, messageId: message.id }
  const task = timer.taskId === undefined ? undefined : await tx.get('tasks', timer.taskId)
  const reminder = { kind: 'reminder', title: 'Reminder', body: timer.message } as const
  await announce(tx, { ...reminder, link, task, replyTo: timer.replyTo }, now)

  if (timer.everyMs === null) return tx.delete('timers', id)
  const { dueAt } = timer
  const everyMs = Math.max(timer.everyMs, MIN_TIMER_INTERVAL_MS)
  tx.put('timers', {
    ...timer,
    sessionId,
    setAt: now,
    dueAt: dueAt + (Math.floor((now - dueAt) / everyMs) + 1) * everyMs,
  })
}

/** After the clock was set back, a timer waits no longer than it was set for. */
export async function rewindTimer(tx: Transaction, id: string, now: number): Promise<void> {
  const timer = await tx.get('timers', id)
  if (timer?.setAt === undefined || timer.setAt <= now) return
  const { dueAt, setAt, everyMs } = timer
  const keepsItsBeat = everyMs !== null && dueAt - setAt <= everyMs
  const waitMs = keepsItsBeat ? (dueAt - now) % everyMs || everyMs : dueAt - setAt
  await keepFormer(tx, timer, now)
  tx.put('timers', { ...timer, setAt: now, dueAt: now + waitMs })
}

/** Whether the clock is back between the setting of this timer and its due time. */
const wasTooEarly = ({ setAt = 0, dueAt }: Timer, now: number): boolean =>
  setAt <= now && now < dueAt

/** Whether a clock that has since been set back rang a timer. */
export async function hasTimersToRestore(store: Store, now: number): Promise<boolean> {
  if (((await read(store, 'counters', FORMER_TIMERS))?.count ?? 0) <= now) return false
  const former = (await read(store, 'carryover', FORMER_TIMERS))?.formerTimers ?? []
  return former.some(({ timer, changedAt }) => changedAt > now && wasTooEarly(timer, now))
}

/**
 * Puts back the timers that a clock which was ahead rang. With `movedId`, puts back that timer, if
 * a clock which was behind moved it. Returns whether there were any.
 */
export async function restoreTimers(
  tx: Transaction,
  now: number,
  movedId?: string,
): Promise<boolean> {
  const former = await readFormer(tx)
  const restored = former.filter(
    ({ timer, changedAt }) =>
      (movedId === undefined ? changedAt > now : timer.id === movedId) && wasTooEarly(timer, now),
  )
  if (restored.length === 0) return false
  for (const { timer } of restored) {
    const wasCancelled = timer.everyMs !== null && !(await tx.get('timers', timer.id))
    const lostItsTask = timer.taskId !== undefined && !(await tx.get('tasks', timer.taskId))
    if (!wasCancelled && !lostItsTask) tx.put('timers', timer)
  }
  tx.put('carryover', {
    id: FORMER_TIMERS,
    formerTimers: former.filter((each) => !restored.includes(each)),
  })
  return true
}

async function readFormer(tx: Transaction): Promise<FormerTimers> {
  return (await tx.get('carryover', FORMER_TIMERS))?.formerTimers ?? []
}

async function keepFormer(tx: Transaction, timer: Timer, now: number): Promise<void> {
  const recent = (await readFormer(tx)).filter(
    (each) => Math.max(each.changedAt, each.timer.dueAt) > now - KEEP_FORMER_MS,
  )
  const formerTimers = [...recent, { timer, changedAt: now }].slice(-MAX_FORMER)
  tx.put('carryover', { id: FORMER_TIMERS, formerTimers })
  tx.put('counters', {
    id: FORMER_TIMERS,
    count: Math.max(...formerTimers.map(({ changedAt }) => changedAt)),
  })
}
