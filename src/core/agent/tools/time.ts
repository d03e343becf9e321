import { describeDuration } from '../../schedule/describe'
import { parseDuration } from '../../schedule/words'
import { checkedZone } from '../../schedule/zone'
import type { Timer } from '../../schema'
import { DAY_MS } from '../../util/clock'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { newId } from '../../util/ids'
import { MIN_INTERVAL_MS } from '../../util/limits'
import { optionalText, requiredText, textArguments, type OwnTool } from './tool'

const MAX_TIMERS = 100
const LONGEST_TIMER_MS = 3_653 * DAY_MS

export const currentTime: OwnTool = {
  name: 'current_time',
  description: 'Get the current date and time.',
  parameters: textArguments({ 'zone?': 'IANA name' }),
  run(input, { now, timeZone }) {
    const zone = checkedZone(optionalText(input, 'zone') ?? timeZone)
    return `${formatInZone(now, zone)} in ${zone} (${new Date(now).toISOString()})`
  },
}

export const setTimer: OwnTool = {
  name: 'set_timer',
  description: 'Remind the user of something after a delay. It only shows the message.',
  parameters: textArguments({
    message: '',
    in: 'such as "10 minutes"',
    'every?': 'to repeat the reminder',
  }),
  writes: true,
  async run(input, { tx, run, now, timeZone }) {
    const every = optionalText(input, 'every')
    const everyMs = every === undefined ? null : parseDuration(every)
    if (everyMs !== null && everyMs < MIN_INTERVAL_MS)
      throw new InputError('A timer can repeat at most once a second.')
    if ((await tx.scan({ table: 'timers', index: 'id', limit: MAX_TIMERS })).length >= MAX_TIMERS)
      throw new InputError(`There are already ${MAX_TIMERS} timers. Cancel one first.`)
    const inMs = parseDuration(optionalText(input, 'in') ?? every ?? requiredText(input, 'in'))
    if (Math.max(inMs, everyMs ?? 0) > LONGEST_TIMER_MS)
      throw new InputError('A timer can wait at most ten years.')
    const timer = {
      id: newId(),
      message: requiredText(input, 'message'),
      dueAt: now + inMs,
      everyMs,
      sessionId: run.sessionId,
    }
    tx.put('timers', timer)
    return `Set ${describeTimer(timer, timeZone)}`
  },
}

export const listTimers: OwnTool = {
  name: 'list_timers',
  description: 'List the timers.',
  parameters: textArguments({}),
  async run(_, { tx, timeZone }) {
    const timers = await tx.scan({ table: 'timers', index: 'due' })
    return (
      timers.map((timer) => describeTimer(timer, timeZone)).join('\n') || 'There are no timers.'
    )
  },
}

export const cancelTimer: OwnTool = {
  name: 'cancel_timer',
  description: 'Cancel a timer.',
  parameters: textArguments({ id: 'from list_timers' }),
  writes: true,
  async run(input, { tx }) {
    const id = requiredText(input, 'id')
    if (!(await tx.get('timers', id)))
      throw new InputError(`No timer has the id "${id}". Call list_timers to find it.`)
    tx.delete('timers', id)
    return 'Cancelled.'
  },
}

function describeTimer({ id, message, dueAt, everyMs }: Timer, timeZone: string): string {
  const repeat = everyMs === null ? '' : `, then every ${describeDuration(everyMs)}`
  return `${id}: ${JSON.stringify(message)} on ${formatInZone(dueAt, timeZone)}${repeat}`
}
