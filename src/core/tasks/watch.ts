// What a watch's settings mean: the checks before saving, and the words for them.

import { hasLimit, type Task, type WatchSource } from '../schema'
import { InputError, messageOf } from '../util/errors'

const HEADER = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([\x20-\x7e\xa0-\xff]*\S)$/
const SECRET_HEADER = /authorization|cookie|token|secret|api-?key/i

export const describeLimits = ({ below, above }: WatchSource): string =>
  [below !== undefined && `below ${below}`, above !== undefined && `above ${above}`]
    .filter(Boolean)
    .join(' or ')

function sourceWords(source: WatchSource): (string | false | undefined)[] {
  switch (source.kind) {
    case 'url':
      return [source.url, source.draw && 'drawn', source.selector && `at ${source.selector}`]
    case 'path':
      return [source.path, source.match && `files like ${source.match}`]
    case 'tool':
      return [source.tool]
    case 'command':
      return [`the output of ${source.command}`]
  }
}

export const describeWatch = (source: WatchSource): string =>
  [
    ...sourceWords(source),
    source.json && `at ${source.json}`,
    hasLimit(source) && `for a number ${describeLimits(source)}`,
    source.ignore && `ignoring ${source.ignore.join(', ')}`,
  ]
    .filter(Boolean)
    .join(', ')

/** Continues the description of a task's schedule. */
export const watchSuffix = (watch: Task['watch']): string =>
  watch ? `, watching ${describeWatch(watch.source)}` : ''

export const isRegexRule = (rule: string): boolean => /^\/.+\/$/.test(rule)

/** Whether a line is to be left out. Case does not count. */
export function ignoreRule(rule: string): (line: string) => boolean {
  if (!isRegexRule(rule)) return (line) => line.toLowerCase().includes(rule.toLowerCase())
  const pattern = new RegExp(rule.slice(1, -1), 'i')
  return (line) => pattern.test(line)
}

/** The error does not repeat the line, which may contain a key. */
export function parseHeader(line: string): [name: string, value: string] {
  const [, name, value] = HEADER.exec(line.trim()) ?? []
  if (name && value) return [name, value]
  throw new InputError(
    'Write a header as NAME: VALUE, such as "Authorization: Bearer {{secret.SHOP}}".',
    'watchHeaders',
  )
}

/** A task is stored, shown and exported as it is, so a key in it is not kept secret. */
export function plainKeyWarning(source: WatchSource): string | undefined {
  const name = (source.kind === 'url' ? (source.headers ?? []) : [])
    .filter((line) => !line.includes('{{'))
    .map((line) => line.split(':')[0] ?? '')
    .find((each) => SECRET_HEADER.test(each))
  return (
    name &&
    `The ${name} header is saved with the task, and shows in exports. Save its key as a named secret, and write {{secret.NAME}} in its place.`
  )
}

export function watchProblems(source: WatchSource): InputError[] {
  const problems: InputError[] = []
  const refuse = (field: string, message: string): void =>
    void problems.push(new InputError(message, field))
  const { below, above, ignore = [] } = source

  if (source.kind === 'command' && !source.command.trim()) refuse('watch', 'Give the command.')
  for (const [field, limit = 0] of Object.entries({ watchBelow: below, watchAbove: above }))
    if (!Number.isFinite(limit)) refuse(field, 'A limit must be a number, such as 99.50 or -5.')
  if (below !== undefined && above !== undefined && below > above)
    refuse('watchAbove', `Every number is below ${below} or above ${above}. Swap the limits.`)
  for (const rule of ignore) {
    if (!rule.trim()) refuse('watchIgnore', 'An empty text would ignore every line.')
    try {
      ignoreRule(rule)
    } catch (error) {
      refuse('watchIgnore', `${messageOf(error)}.`)
    }
  }
  for (const line of (source.kind === 'url' && source.headers) || []) {
    try {
      parseHeader(line)
    } catch (error) {
      refuse('watchHeaders', messageOf(error))
    }
  }
  return problems
}
