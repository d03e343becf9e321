import { describeDuration } from '../../schedule/describe'
import { parseDuration } from '../../schedule/words'
import { checkedZone } from '../../schedule/zone'
import type { Timer } from '../../schema'
import { queries } from '../../store/queries'
import { DAY_MS } from '../../util/clock'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { newId } from '../../util/ids'
import { MIN_INTERVAL_MS } from '../../util/limits'
import { defineOwnTool, optionalText, requiredText, type OwnTool } from './tool'

const MAX_TIMERS = 100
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
  async run({ message, in: delay, every }, { tx, run, now, timeZone }) {
    const everyMs = every === undefined ? null : parseDuration(every)
    if (everyMs !== null && everyMs < MIN_INTERVAL_MS)
      throw new InputError('A timer can repeat at most once a second.')
    if ((await tx.scan(queries.all('timers', { limit: MAX_TIMERS }))).length >= MAX_TIMERS)
      throw new InputError(`There are already ${MAX_TIMERS} timers. Cancel one first.`)
    const inMs = parseDuration(delay)
    if (Math.max(inMs, everyMs ?? 0) > LONGEST_TIMER_MS)
      throw new InputError('A timer can wait at most ten years.')
    const timer = {
      id: newId(),
      message,
      dueAt: now + inMs,
      everyMs,
      sessionId: run.sessionId,
    }
    tx.put('timers', timer)
    return `Set ${describeTimer(timer, timeZone)}`
  },
})

/** The model is asked for `in`, but with `every` alone the first reminder comes after one interval. */
export const setTimer: OwnTool = {
  ...setTimerTool,
  run: (input, context) => setTimerTool.run({ ...input, in: input.in || input.every }, context),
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
