// What a task says that a good result has.
import { plainText } from '../reply/plain'
import type { Checks, Run, Step, Task } from '../schema'
import { InputError } from '../util/errors'
import { plural } from '../util/format'
import { oneLine } from '../util/text'
import { END_RUN, finishedCalls } from './report'

const MAX_CHECKS = 50
const MAX_TEXT_LENGTH = 500

/** Case, spacing and the form of an accent do not count. */
const comparable = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim()

const quote = (text: string): string => `"${oneLine(text, 80)}"`

/** One sentence for each check that the run fails. A quiet run has no answer to check. */
export function failedChecks(
  { contains = [], lacks = [], minLength = 0, maxLength = Infinity, calls = [] }: Checks,
  { status, reply, plan }: Pick<Run, 'status' | 'reply' | 'plan'>,
  steps: Step[],
): string[] {
  if (steps.some((step) => step.type === 'watch' && step.quiet)) return []
  const worked = finishedCalls(steps).filter(
    ({ result }) => result.status === 'ok' || result.status === 'simulated',
  )
  const uncalled = calls
    .filter((name) => !worked.some(({ label, call }) => label === name || call.name === name))
    .map((name) => `It made no call to ${name} that worked.`)
  // A quiet run that was flagged has the status `done`.
  const choseQuiet = worked.some(
    ({ call }) => call.name === END_RUN && call.arguments.outcome === 'quiet',
  )
  if (status === 'quiet' || (choseQuiet && !plan?.harness)) return uncalled

  const shown = plan?.command === undefined ? plainText(reply) : reply.trim()
  // As it is read, and as it was written: "Total: 5" is found in "**Total:** 5", and so is "**".
  const forms = [shown, reply].map(comparable)
  const has = (text: string): boolean => forms.some((form) => form.includes(comparable(text)))
  const length = [...shown].length
  const size = `The answer has ${plural(length, 'character')}`
  return [
    ...contains.filter((text) => !has(text)).map((text) => `The answer lacks ${quote(text)}.`),
    ...lacks.filter(has).map((text) => `The answer contains ${quote(text)}.`),
    ...(length < minLength ? [`${size}, and needs ${minLength.toLocaleString('en')}.`] : []),
    ...(length > maxLength ? [`${size}, and may have ${maxLength.toLocaleString('en')}.`] : []),
    ...uncalled,
  ]
}

/** `contains "Total", at most 500 characters`. Empty when there are none. */
export function describeChecks(checks: Checks = {}): string {
  const { contains = [], lacks = [], minLength, maxLength, calls = [] } = checks
  return [
    ...contains.map((text) => `contains ${quote(text)}`),
    ...lacks.map((text) => `lacks ${quote(text)}`),
    ...(minLength ? [`at least ${plural(minLength, 'character')}`] : []),
    ...(maxLength ? [`at most ${plural(maxLength, 'character')}`] : []),
    ...calls.map((name) => `calls ${name}`),
  ].join(', ')
}

/** Leaves out what is empty, so that a task with no checks is saved the same from everywhere. */
export function withoutEmptyChecks(checks: Checks): Checks | undefined {
  const given = Object.entries(checks).filter(([, value]) =>
    Array.isArray(value) ? value.length > 0 : value !== undefined,
  )
  return given.length > 0 ? Object.fromEntries(given) : undefined
}

/** Refuses the checks that every run would fail, or none. */
export function checkProblems({ checks, command }: Pick<Task, 'checks' | 'command'>): InputError[] {
  const { contains = [], lacks = [], minLength = 1, maxLength, calls = [] } = checks ?? {}
  const texts = [...contains, ...lacks, ...calls]
  const isLength = (length = 1): boolean => Number.isInteger(length) && length >= 1
  const excluded = contains.find((wanted) =>
    lacks.some((text) => comparable(wanted).includes(comparable(text))),
  )
  const problem = [
    texts.length > MAX_CHECKS && `A task can have ${MAX_CHECKS} checks.`,
    texts.some((text) => !text.trim()) && 'A check needs a text to look for.',
    texts.some((text) => text.length > MAX_TEXT_LENGTH) &&
      `The text of a check is too long: the limit is ${MAX_TEXT_LENGTH} characters.`,
    !(isLength(minLength) && isLength(maxLength)) && 'A length must be a whole number above zero.',
    minLength > (maxLength ?? Infinity) && 'The shortest length is above the longest.',
    excluded && `An answer cannot contain ${quote(excluded)} and also pass what it must lack.`,
    command !== undefined &&
      calls.length > 0 &&
      'A command calls no tools, so it cannot be checked for one.',
  ].find((message) => typeof message === 'string')
  return problem ? [new InputError(problem, 'checks')] : []
}
