import { InputError } from '../../util/errors'
import { parseWhen } from '../../schedule/words'
import { withTool, type Script } from './scene'

const MAX_WHEN_WORDS = 8
const DURATION = String.raw`\d+(?:\.\d+)? ?(?:seconds?|secs?|minutes?|mins?|hours?|days?|[smhd])\b`
/** The longest stretch that reads as maths. It takes in unknown names, so that none is left out. */
const MATHS =
  /(?:\b[a-z]\w*(?=\()|\bpi\b|\d(?:,\d{3}\b)*(?:e[-+]?\d+)?[!%]?|\.(?=\d)|,(?=[ \d.]+[,)])|\((?!(?!pi\b)[a-z]+[ )])|[-+*/^%) ])+/gi
const IS_SUM = /[\d)i!%] ?(?:\*\*|[-+*/^%]) ?[-\d.(a-z]|[\da-z]\( ?[-\d.]/i
const CONVERSION = /\b(\d+(?:\.\d+)? ?[a-z/]+) (?:to|in|into) ([a-z/]+)\W*$/i
const OPERATORS: [RegExp, string][] = [
  [/\btimes\b|multiplied by|×|(?<=\d ?)x(?= ?\d)/gi, '*'],
  [/divided by|÷/gi, '/'],
  [/\bplus\b/gi, '+'],
  [/\bminus\b|−/gi, '-'],
  [/% of\b/gi, ' / 100 *'],
  [/[$€£]/g, ''],
]

const bare = (words: string): string => words.replace(/^[\s,:]+|[\s,.!?]+$/g, '')

export const calculate: Script = (scene) => {
  const words = OPERATORS.reduce(
    (text, [pattern, sign]) => text.replace(pattern, sign),
    scene.ask.replace(/\S+:\/\/\S+|\b\d{4}-\d\d-\d\d\S*/g, '').replace(/\s+/g, ' '),
  )
  const [, amount, unit] = (/\b(convert|what is)\b/i.test(words) && CONVERSION.exec(words)) || []
  const sum = words
    .match(MATHS)
    ?.find((stretch) => IS_SUM.test(stretch))
    ?.replace(/,(?=\d{3}\b)/g, '')
    .replaceAll('**', '^')
    .trim()
  const expression = sum ?? (amount && `${amount} to ${unit}`)
  if (!expression) return undefined
  return withTool(
    scene,
    'calculator',
    { expression },
    (value) => `\`${expression}\` = **${value}**`,
  )
}

export const tellTime: Script = (scene) =>
  /what (time|day)|(the|current|today's) (time|date)\b/i.test(scene.ask)
    ? withTool(scene, 'current_time', {}, (now) => `It is ${now.replace(/ \(.*/, '')}.`)
    : undefined

export const remember: Script = (scene) => {
  const [, fact] = /^(?:please )?remember(?: that|:)? (.+)/is.exec(scene.ask) ?? []
  if (fact)
    return withTool(scene, 'memory_save', { text: bare(fact) }, () => 'I will remember that.')
  const question = /(?:do you (?:remember|know)|^recall|^what(?: is|'s)(?= my\b))(?: about)?(.*)/i
  const [, topic] = question.exec(scene.ask) ?? []
  if (topic === undefined) return undefined
  const query = bare(topic).replace(/^(me|my)\b ?/i, '')
  return withTool(scene, 'memory_search', { query }, (found) => {
    if (found.startsWith('No fact has')) return 'Nothing in memory matches.'
    const facts = Array.from(found.matchAll(/^\w+: "(.*)"$/gm), ([, saved]) => `- ${saved}`)
    return facts.length > 0 ? `I remember this:\n\n${facts.join('\n')}` : found
  })
}

export const remind: Script = (scene) => {
  const [when, how, span] = new RegExp(`\\b(in|for|every) (${DURATION})`, 'i').exec(scene.ask) ?? []
  if (!when || !/\b(remind me|timer)\b/i.test(scene.ask)) return undefined
  const [, about = 'Time is up'] =
    /\b(?:to|about|that) (.+)/i.exec(scene.ask.replace(when, '')) ?? []
  const every = how?.toLowerCase() === 'every' && { every: span }
  return withTool(scene, 'set_timer', { message: bare(about), in: span, ...every }, (set) =>
    set.replace(/^Set \w+:/, 'I will remind you:'),
  )
}

export const schedule: Script = (scene) => {
  if (/^(list|show|what are) (me )?(my|the|all) (scheduled )?tasks/i.test(scene.ask)) {
    return withTool(scene, 'list_tasks', {})
  }
  // A run that nobody watches does the work, however much its prompt reads like a schedule.
  const mayAsk = scene.tools.includes('schedule_task') && !scene.tools.includes('end_run')
  if (!mayAsk && scene.outcomes[0]?.name !== 'schedule_task') return undefined
  const task = splitSchedule(scene.ask.replace(/^schedule( a (sample )?task)?:? /i, ''))
  return (
    task &&
    withTool(scene, 'schedule_task', task, (made) =>
      made.replace(
        /^(Scheduled ".*") \(\w+\)(.*)/,
        '$1$2 Open the Scheduler to see its runs or turn it off.',
      ),
    )
  )
}

/** Takes the longest schedule off either end of the words. */
function splitSchedule(ask: string): { when: string; prompt: string } | undefined {
  const words = ask.split(/\s+/)
  for (let count = Math.min(MAX_WHEN_WORDS, words.length - 1); count > 0; count--) {
    for (const [when, prompt] of [
      [words.slice(0, count), words.slice(count)],
      [words.slice(-count), words.slice(0, -count)],
    ] as const) {
      const task = { when: bare(when.join(' ')), prompt: bare(prompt.join(' ')) }
      if (isSchedule(task.when)) return task
    }
  }
  return undefined
}

function isSchedule(words: string): boolean {
  try {
    parseWhen(words, Date.now(), 'UTC')
    return true
  } catch (error) {
    if (error instanceof InputError) return false
    throw error
  }
}
