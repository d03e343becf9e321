import type { Condition, Harness, HarnessStep } from '../schema'
import { commandProblem } from '../util/command'
import { MAX_HARNESS_STEPS, promptSizeProblem, roundsProblem } from '../util/limits'
import { isObject } from '../util/json'
import { comparesNumbers, numberOf, subjectOf } from './condition'
import { isForEach, MAX_AT_ONCE, MAX_ITEMS, type WorkStep } from './items'
import { fieldSchema, outputProblem, schemaAt } from './output-schema'
import { onlyVariableIn, parseVariable, templatesOf, variablesIn } from './template'

export interface HarnessProblem {
  /** The step's index; null for the harness as a whole. */
  step: number | null
  message: string
}

const STEP_NAME = /^[\p{L}\p{N}][\p{L}\p{N} _-]{0,59}$/u
const ROOTS = ['input', 'previous', 'steps', 'item', 'event', 'now', 'lastRun']
const VARIABLES =
  '{{input}}, {{previous}}, {{steps.NAME}}, {{item}}, {{event}}, {{now}} or {{lastRun}}'

export function needsOf(steps: HarnessStep[], index: number): string[] {
  const above = steps[index - 1]
  return steps[index]?.needs ?? (above ? [above.name] : [])
}

/** The other steps that may be running while this one is: neither waits for the other. */
export function parallelSteps(steps: HarnessStep[], name: string): HarnessStep[] {
  const own = steps.findIndex((step) => step.name === name)
  const before = pathsFrom(steps, own)
  return steps.filter(
    (step, index) => index !== own && !before.has(step.name) && !pathsFrom(steps, index).has(name),
  )
}

/** The steps that wait for this one, directly or not. */
export const stepsAfter = (steps: HarnessStep[], name: string): HarnessStep[] =>
  steps.filter((_, index) => pathsFrom(steps, index).has(name))

export function harnessProblems({
  name,
  steps,
}: Pick<Harness, 'name' | 'steps'>): HarnessProblem[] {
  const whole = (message: string): HarnessProblem => ({ step: null, message })
  if (steps.length > MAX_HARNESS_STEPS)
    return [whole(`A harness can have at most ${MAX_HARNESS_STEPS} steps.`)]
  return [
    ...(name.trim() ? [] : [whole('The harness needs a name.')]),
    ...(steps.length > 0 ? [] : [whole('The harness needs at least one step.')]),
    ...steps.flatMap((step, index) =>
      [...new Set(stepProblems(steps, step, index))].map((message) => ({ step: index, message })),
    ),
  ]
}

function* stepProblems(steps: HarnessStep[], step: HarnessStep, index: number): Generator<string> {
  if (!STEP_NAME.test(step.name) || step.name !== step.name.trim())
    yield 'Give the step a name of up to 60 letters, digits, spaces, "-" and "_".'
  if (steps.findIndex(({ name }) => name === step.name) < index)
    yield `Another step is named "${step.name}".`
  if (step.kind === 'command') yield* commandProblems(step.command, step)
  else if (step.kind === 'tool' && step.tool === 'run_command')
    yield* commandProblems(String(step.arguments.command ?? ''), step)
  else if (step.kind === 'tool' ? !step.tool : !step.prompt.trim())
    yield step.kind === 'tool' ? 'Pick a tool.' : 'The prompt is empty.'
  const badRounds = step.kind === 'agent' && roundsProblem(step.rounds)
  if (badRounds) yield badRounds.message
  if (step.kind !== 'approval') yield* dataProblems(steps, step)

  const exists = (name: string): boolean => steps.some((other) => other.name === name)
  const needs = needsOf(steps, index)
  for (const need of needs)
    if (!exists(need)) yield `It needs "${need}", but no step has that name.`
  const before = pathsFrom(steps, index)
  const cycle = before.get(step.name)
  if (cycle) yield `These steps wait for each other: ${[step.name, ...cycle].join(' → ')}.`

  function* usable(name: string, user: string): Generator<string> {
    if (!exists(name)) yield `${user} names "${name}", but no step has that name.`
    else if (!before.has(name))
      yield `${user} uses "${name}", which this step does not wait for. Add it to its needs.`
  }
  if (step.when) {
    yield* usable(step.when.step, 'The condition')
    yield* conditionProblems(steps, step, step.when)
  }
  for (const template of templatesOf(step)) {
    const tooLong = promptSizeProblem(template)
    if (tooLong) yield tooLong.message
    for (const variable of variablesIn(template)) {
      const { root, step: source, path } = parseVariable(variable)
      if (!ROOTS.includes(root) || path.includes('') || (root === 'now' && path.length > 0))
        yield `{{${variable}}} is unknown. Use ${VARIABLES}.`
      else if (source !== undefined) yield* usable(source, `{{${variable}}}`)
      else if (root === 'previous' && needs.length === 0)
        yield '{{previous}} is empty, as this step follows none.'
      else if (root === 'previous' && needs.length > 1 && path.length > 0)
        yield `{{${variable}}} could mean any of the steps that this one needs. Use {{steps.NAME.${path.join('.')}}}.`
      else if (root === 'item' && !isForEach(step))
        yield `{{${variable}}} is empty, as this step has no for-each.`
      const { problem } = schemaOfVariable(steps, step, variable)
      if (problem) yield problem
    }
  }
}

function* dataProblems(steps: HarnessStep[], step: WorkStep): Generator<string> {
  const { output, forEach, maxItems, atOnce } = step
  const badOutput = output && outputProblem(output)
  if (badOutput) yield badOutput
  for (const [key, value, most] of [
    ['max-items', maxItems, MAX_ITEMS],
    ['at-once', atOnce, MAX_AT_ONCE],
  ] as const) {
    if (value === undefined) continue
    if (forEach === undefined) yield `"${key}" needs a for-each.`
    else if (!Number.isInteger(value) || value < 1 || value > most)
      yield `"${key}" must be a whole number from 1 to ${most.toLocaleString('en')}.`
  }
  if (forEach === undefined) return
  if (!forEach.trim()) yield 'Give the list to go through.'
  if (/^\s*steps\.[^{\n]*$/.test(forEach)) yield `Put the list in braces: {{${forEach.trim()}}}.`
  // The list is worked out again when a run resumes, and must come out the same.
  for (const variable of variablesIn(forEach))
    if (['item', 'now', 'lastRun'].includes(parseVariable(variable).root))
      yield `{{${variable}}} cannot be part of the list to go through.`
  const only = onlyVariableIn(forEach)
  const type = only === undefined ? undefined : typeOf(schemaOfVariable(steps, step, only).schema)
  if (type && type !== 'array' && type !== 'string')
    yield `{{${only}}} is not a list: its type is ${type}.`
}

function* conditionProblems(
  steps: HarnessStep[],
  step: HarnessStep,
  when: Condition,
): Generator<string> {
  const { schema, problem } = schemaOfVariable(steps, step, `steps.${subjectOf(when)}`)
  if (problem) yield `In the condition, ${problem}`
  if (!comparesNumbers(when)) return
  if (Number.isNaN(numberOf(when.text)))
    yield `"${when.test}" needs a plain number, such as 1234.5${when.text && `, and not "${when.text}"`}.`
  const type = typeOf(schema)
  if (type === 'array' || type === 'object' || type === 'boolean')
    yield `The condition needs a number, but the type of ${subjectOf(when)} is ${type}. Name a field${type === 'array' ? ', or its length' : ''}.`
}

const typeOf = (schema: unknown): string | undefined =>
  isObject(schema) && typeof schema.type === 'string' ? schema.type : undefined

/** What the steps' `output` schemas say about a variable in this step, if anything. */
export function schemaOfVariable(
  steps: HarnessStep[],
  step: HarnessStep,
  variable: string,
): ReturnType<typeof schemaAt> {
  const { root, step: named, path } = parseVariable(variable)
  if (root === 'item') {
    const list = isForEach(step) ? onlyVariableIn(step.forEach) : undefined
    if (list === undefined || parseVariable(list).root === 'item') return {}
    return schemaAt(fieldSchema(schemaOfVariable(steps, step, list).schema, '0'), path, root)
  }
  const [need, second] = needsOf(steps, steps.indexOf(step))
  const name = named ?? (root === 'previous' && second === undefined ? need : undefined)
  const source = steps.find((other) => other.name === name)
  // A step that is skipped hands on another's output as {{previous}}.
  if (!source || source.kind === 'approval' || (named === undefined && source.when)) return {}
  const schema = isForEach(source) ? { type: 'array', items: source.output } : source.output
  return schemaAt(schema, path, named === undefined ? root : `steps.${named}`)
}

/** Braces that are not one of Zod's variables are the command's own, as in `docker ps --format`. */
function* commandProblems(command: string, step: HarnessStep): Generator<string> {
  const problem = commandProblem(command)
  if (problem) yield problem
  const input = isForEach(step) ? 'its item' : 'the result of the step before'
  for (const variable of variablesIn(command)) {
    const { root } = parseVariable(variable)
    if (ROOTS.includes(root) && (root !== 'item' || isForEach(step)))
      yield `{{${variable}}} is never pasted into a command. A command step gets ${input} on standard input.`
  }
}

/** Every step that this one waits for, directly or not, with the path to it. */
function pathsFrom(steps: HarnessStep[], index: number): Map<string, string[]> {
  const paths = new Map(needsOf(steps, index).map((need) => [need, [need]]))
  for (const [name, path] of paths)
    for (const need of needsOf(
      steps,
      steps.findIndex((step) => step.name === name),
    ))
      if (!paths.has(need)) paths.set(need, [...path, need])
  return paths
}
