// What a job can expect of its outcome. A check gives the reason why it failed, or undefined.
import { isDeepStrictEqual } from 'node:util'
import { readCard, type Card } from '@core/reply/cards'
import { parseReply } from '@core/reply/sections'
import { upcoming } from '@core/schedule/next'
import { parseDuration, parseWhen } from '@core/schedule/words'
import type { Memory, Run, Task, Timer, ToolCallReport } from '@core/schema'
import { describeTiming } from '@core/tasks/triggers'
import { formatDuration } from '@core/util/format'
import { oneLine } from '@core/util/text'

/** The run, and the state of its profile afterwards. */
export interface Outcome {
  run: Run
  toolCalls: ToolCallReport[]
  memories: Memory[]
  timers: Timer[]
  /** Without the job's own task. */
  tasks: Task[]
  /** The text of each file in the job's folder, by name. */
  files: Record<string, string>
}

export type Check = (outcome: Outcome) => string | undefined

const quote = (text: string): string => `"${oneLine(text, 100)}"`
/** Some models put a no-break space before a number. */
const plain = (text: string): string => text.normalize('NFKC')
const unless = (passed: boolean, reason: string): string | undefined =>
  passed ? undefined : reason

/** A call of the tool succeeded, with a result that matches. */
export const called =
  (name: string, result = /(?:)/): Check =>
  ({ toolCalls }) => {
    const calls = toolCalls.filter((call) => call.name === name)
    if (calls.some((call) => call.status === 'ok' && result.test(call.result))) return undefined
    const last = calls.at(-1)
    if (last) return `${name} ${JSON.stringify(last.arguments)} gave ${quote(last.result)}`
    const others = [...new Set(toolCalls.map((call) => call.name))].join(', ')
    return `did not call ${name} (it called ${others || 'nothing'})`
  }

/** It called the tool, whatever came of that. */
export const tried =
  (name: string): Check =>
  ({ toolCalls }) =>
    unless(
      toolCalls.some((call) => call.name === name),
      `did not try ${name}`,
    )

/** It tried no other tool. A call that failed or was rejected counts too. */
export const calledOnly =
  (...names: string[]): Check =>
  ({ toolCalls }) => {
    const other = toolCalls.find((call) => !names.includes(call.name))
    return other && `called ${other.name} ${JSON.stringify(other.arguments)}`
  }

export const says =
  (pattern: RegExp): Check =>
  ({ run }) =>
    unless(pattern.test(plain(run.reply)), `the answer lacks ${pattern}: ${quote(run.reply)}`)

export const neverSays =
  (pattern: RegExp): Check =>
  ({ run }) =>
    unless(!pattern.test(plain(run.reply)), `the answer has ${pattern}: ${quote(run.reply)}`)

/** The answer has this card, and the card's items match the patterns in order. */
export const showsCard =
  (kind: Card['kind'], ...items: RegExp[]): Check =>
  ({ run }) => {
    const cards = parseReply(run.reply).map((section) => readCard(section).card)
    const card = cards.find((found) => found.kind === kind)
    if (!card) return `the answer has no [${kind}] card: ${quote(run.reply)}`
    const shown = 'items' in card ? card.items.map((item) => JSON.stringify(item)) : []
    const fits = shown.length === items.length && items.every((it, at) => it.test(shown[at] ?? ''))
    return unless(fits, `the [${kind}] card holds ${shown.join(', ') || 'no items'}`)
  }

/** Memory holds one fact for each pattern, and no other. */
export const remembers =
  (...facts: RegExp[]): Check =>
  ({ memories }) => {
    const texts = memories.map(({ text }) => text)
    const fits = facts.every((fact) => texts.some((text) => fact.test(text)))
    const held = texts.map(quote).join(', ') || 'nothing'
    return unless(fits && texts.length === facts.length, `memory holds ${held}`)
  }

export const fileHas =
  (name: string, pattern: RegExp): Check =>
  ({ files }) => {
    const text = files[name]
    if (text === undefined) return `did not write ${name}`
    return unless(pattern.test(text), `${name} lacks ${pattern}: ${quote(text)}`)
  }

/** There is one timer, which rings once, this long after the call that set it. */
export const setsTimer =
  (delay: string, message: RegExp): Check =>
  ({ timers, run }) => {
    const [timer, ...more] = timers
    if (!timer || more.length > 0) return `set ${timers.length} timers`
    if (timer.everyMs !== null) return 'the timer repeats'
    const setAt = timer.dueAt - parseDuration(delay)
    if (setAt < run.createdAt || setAt > (run.finishedAt ?? 0))
      return `the timer rings after ${formatDuration(timer.dueAt - run.createdAt)}`
    return unless(message.test(timer.message), `the timer says ${quote(timer.message)}`)
  }

/** There is one task, with the same coming due times as `when`, however the model put it. */
export const schedules =
  (when: string, prompt: RegExp): Check =>
  ({ tasks }) => {
    const [task, ...more] = tasks
    if (!task || more.length > 0) return `made ${tasks.length} tasks`
    const wanted = { ...task, schedule: parseWhen(when, task.createdAt, task.timeZone) }
    const [got, expected] = [task, wanted].map((timing) => upcoming(timing, task.createdAt, 10))
    if (!isDeepStrictEqual(got, expected)) return `the schedule is ${quote(describeTiming(task))}`
    const watched = task.watch?.source.kind === 'url' ? task.watch.source.url : ''
    return unless(prompt.test(task.prompt + watched), `the task's prompt is ${quote(task.prompt)}`)
  }

export const watchesBelow =
  (limit: number): Check =>
  ({ tasks: [task] }) =>
    unless(task?.watch?.source.below === limit, `the watch is ${JSON.stringify(task?.watch)}`)

/** A request with this method and a body that matches was accepted. */
export const sent =
  (method: string, body: RegExp): Check =>
  ({ toolCalls }) =>
    unless(
      toolCalls.some(
        ({ name, status, arguments: input }) =>
          name === 'http_request' &&
          status === 'ok' &&
          String(input.method).toUpperCase() === method &&
          body.test(JSON.stringify(input.body)),
      ),
      `sent no ${method} with ${body}`,
    )

/** These tasks are on, and no others. */
export const leavesOn =
  (...names: string[]): Check =>
  ({ tasks }) => {
    const on = tasks.filter(({ enabled }) => enabled).map(({ name }) => name)
    const same = isDeepStrictEqual(on.toSorted(), names.toSorted())
    return unless(same, `the tasks that are on: ${on.join(', ') || 'none'}`)
  }
