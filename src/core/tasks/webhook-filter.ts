// A webhook task's filters, kept as they were typed: `X-GitHub-Event: push`, `action=opened|closed`.
import { fieldsOfBody } from '../harness/event-values'
import type { Schedule } from '../schema'
import { InputError } from '../util/errors'
import { oneLine } from '../util/text'

type Filters = Pick<Extract<Schedule, { kind: 'webhook' }>, 'headers' | 'fields'>

const HEADER = /^\s*([\w-]+)\s*[:=]\s*(\S.*)$/
const FIELD = /^\s*([^\s=:!<>]+)\s*(?:==?|:)\s*([^\s=].*)$/

export function filterProblems({ headers = [], fields = [] }: Filters): InputError[] {
  const check = (filters: string[], form: RegExp, example: string, field: string): InputError[] =>
    filters
      .filter((filter) => !form.test(filter))
      .map((filter) => new InputError(`Write "${filter}" in the form "${example}".`, field))
  return [
    ...check(headers, HEADER, 'X-GitHub-Event: push', 'hookHeaders'),
    ...check(fields, FIELD, 'action=opened', 'hookFields'),
  ]
}

const unquoted = (value: string): string => value.trim().replace(/^(["'])(.*)\1$/, '$2')
const plain = (value: string): string => unquoted(value).toLowerCase()

/** For a test event: each filter's name, with a value that passes it. */
export function passingValues({
  headers = [],
  fields = [],
}: Filters): Record<keyof Filters, [name: string, value: string][]> {
  const entryOf = (match: RegExpExecArray | null): [string, string] => {
    const [, name = '', wanted = ''] = match ?? []
    return [name, unquoted(wanted.split('|')[0] ?? '')]
  }
  return {
    headers: headers.map((filter) => entryOf(HEADER.exec(filter.replace(/^[^:=]*/, plain)))),
    fields: fields.map((filter) => entryOf(FIELD.exec(filter))),
  }
}

/** Says which filter a request fails, or returns undefined if it passes them all. */
export function whyFiltered(
  { headers = [], fields = [] }: Filters,
  header: (name: string) => string | null,
  body: string,
): string | undefined {
  const field = fieldsOfBody(fields.length > 0 ? body : '')
  const tests = [
    ...headers.map((filter) => [HEADER.exec(filter), header] as const),
    ...fields.map((filter) => [FIELD.exec(filter), field] as const),
  ]
  for (const [match, valueOf] of tests) {
    const [, name = '', wanted = ''] = match ?? []
    const value = valueOf(name) ?? undefined
    if (value === undefined) return `It has no ${name}.`
    const text = typeof value === 'string' ? value : JSON.stringify(value)
    if (!wanted.split('|').map(plain).includes(plain(text)))
      return `Its ${name} is "${oneLine(text, 80)}", not ${wanted.trim()}.`
  }
  return undefined
}
