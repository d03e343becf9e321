import { describeDuration } from '../../schedule/describe'
import { parseDuration } from '../../schedule/words'
import { checkedZone } from '../../schedule/zone'
import type { Timer } from '../../schema'
import { queries } from '../../store/queries'
import { DAY_MS, MINUTE_MS } from '../../util/clock'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { newId } from '../../util/ids'
import type { JsonObject } from '../../util/json'
import { MIN_TIMER_INTERVAL_MS } from '../../util/limits'
import { defineOwnTool, optionalText, requiredText, type OwnTool } from './tool'

const MAX_TIMERS = 100
const MAX_TIMERS_OF_TASK = 20
/** For each task, and for all chats together. */
const MAX_IN_A_MINUTE = 5
const LONGEST_TIMER_MS = 3_653 * DAY_MS

export const currentTime = defineOwnTool({
  name: 'current_time',
  description: 'Get the current date and time.',
  input: { zone: optionalText('IANA name') },
  run(input, { now, timeZone }) {
    const zone = checkedZone(input.zone ?? timeZone)
    return `${formatInZone(now, zone)} in ${zone} (${new Date(now).toISOString()})`
  },
})

const setTimerTool = defineOwnTool({
  name: 'set_timer',
  description: 'Remind the user of something after a delay. It only shows the message.',
  input: {
    message: requiredText(),
    in: requiredText('such as "10 minutes"'),
    every: optionalText('to repeat the reminder'),
  },
  writes: true,
  async confirm(input, { run }) {
    const { everyMs } = delaysOf(input)
    // It would outlive the run, and a page that the run has read could have asked for it.
    if (everyMs === null || run.trigger === 'chat') return undefined
    return `Remind you of "${input.message}" every ${describeDuration(everyMs)}, until you cancel it?`
  },
  async run(input, { tx, run, now, timeZone }) {
    const { inMs, everyMs } = delaysOf(input)
    const timer: Timer = {
      id: newId(),
      message: input.message,
      dueAt: now + inMs,
      setAt: now,
      everyMs,
      sessionId: run.sessionId,
      ...(run.taskId !== null && { taskId: run.taskId }),
      ...(run.replyTo !== undefined && { replyTo: run.replyTo }),
    }
    checkRoom(timer, await tx.scan(queries.all('timers', { limit: MAX_TIMERS })))
    tx.put('timers', timer)
    return `Set ${describeTimer(timer, timeZone)}`
  },
})

function delaysOf(input: { in: string; every?: string }): { inMs: number; everyMs: number | null } {
  if (/^every\b/i.test(input.in))
    throw new InputError(
      '"in" is one delay, such as "10 minutes". For work that repeats, call schedule_task.',
    )
  const everyMs = input.every === undefined ? null : parseDuration(input.every)
  if (everyMs !== null && everyMs < MIN_TIMER_INTERVAL_MS)
    throw new InputError('A timer can repeat at most once a minute.')
  const inMs = parseDuration(input.in)
  if (Math.max(inMs, everyMs ?? 0) > LONGEST_TIMER_MS)
    throw new InputError('A timer can wait at most ten years.')
  return { inMs, everyMs }
}

/** Many one-off timers would flood the user as one that repeats too often does. */
function checkRoom({ taskId, dueAt }: Timer, timers: Timer[]): void {
  if (timers.length >= MAX_TIMERS)
    throw new InputError(`There are already ${MAX_TIMERS} timers. Cancel one first.`)
  const own = timers.filter((other) => other.taskId === taskId)
  if (taskId !== undefined && own.length >= MAX_TIMERS_OF_TASK)
    throw new InputError(`This task already has ${MAX_TIMERS_OF_TASK} timers. Cancel one first.`)
  if (own.filter((other) => Math.abs(other.dueAt - dueAt) < MINUTE_MS).length >= MAX_IN_A_MINUTE)
    throw new InputError(
      `${MAX_IN_A_MINUTE} timers are already due within a minute of that. Put the messages in one.`,
    )
}

/** The model is asked for `in`, but with `every` alone the first reminder comes after one interval. */
const withDelay = (input: JsonObject): JsonObject => ({ ...input, in: input.in || input.every })

export const setTimer: OwnTool = {
  ...setTimerTool,
  confirm: async (input, context) => setTimerTool.confirm?.(withDelay(input), context),
  run: (input, context) => setTimerTool.run(withDelay(input), context),
}

export const listTimers = defineOwnTool({
  name: 'list_timers',
  description: 'List the timers.',
  input: {},
  async run(_, { tx, timeZone }) {
    const timers = await tx.scan(queries.timersByDueTime())
    return (
      timers.map((timer) => describeTimer(timer, timeZone)).join('\n') || 'There are no timers.'
    )
  },
})

export const cancelTimer = defineOwnTool({
  name: 'cancel_timer',
  description: 'Cancel a timer.',
  input: { id: requiredText('from list_timers') },
  writes: true,
  async run({ id }, { tx }) {
    if (!(await tx.get('timers', id)))
      throw new InputError(`No timer has the id "${id}". Call list_timers to find it.`)
    tx.delete('timers', id)
    return 'Cancelled.'
  },
})

function describeTimer({ id, message, dueAt, everyMs }: Timer, timeZone: string): string {
  const repeat = everyMs === null ? '' : `, then every ${describeDuration(everyMs)}`
  return `${id}: ${JSON.stringify(message)} on ${formatInZone(dueAt, timeZone)}${repeat}`
}
