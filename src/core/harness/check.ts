import type { Harness, HarnessStep } from '../schema'
import { commandProblem } from '../util/command'
import { MAX_HARNESS_STEPS, promptSizeProblem, roundsProblem } from '../util/limits'
import { templatesOf, variablesIn } from './template'

export interface HarnessProblem {
  /** The step's index; null for the harness as a whole. */
  step: number | null
  message: string
}

const STEP_NAME = /^[\p{L}\p{N}][\p{L}\p{N} _-]{0,59}$/u
const PLAIN_VARIABLES = ['input', 'previous', 'now', 'lastRun']
const VARIABLES = '{{input}}, {{previous}}, {{steps.NAME}}, {{now}} or {{lastRun}}'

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
  if (step.kind === 'command') yield* commandProblems(step.command)
  else if (step.kind === 'tool' && step.tool === 'run_command')
    yield* commandProblems(String(step.arguments.command ?? ''))
  else if (step.kind === 'tool' ? !step.tool : !step.prompt.trim())
    yield step.kind === 'tool' ? 'Pick a tool.' : 'The prompt is empty.'
  const badRounds = step.kind === 'agent' && roundsProblem(step.rounds)
  if (badRounds) yield badRounds.message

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
  if (step.when) yield* usable(step.when.step, 'The condition')
  for (const template of templatesOf(step)) {
    const tooLong = promptSizeProblem(template)
    if (tooLong) yield tooLong.message
    for (const variable of variablesIn(template)) {
      if (variable.startsWith('steps.'))
        yield* usable(variable.slice('steps.'.length), `{{${variable}}}`)
      else if (variable === 'previous' && needs.length === 0)
        yield '{{previous}} is empty, as this step follows none.'
      else if (!PLAIN_VARIABLES.includes(variable))
        yield `{{${variable}}} is unknown. Use ${VARIABLES}.`
    }
  }
}

/** Braces that are not one of Zod's variables are the command's own, as in `docker ps --format`. */
function* commandProblems(command: string): Generator<string> {
  const problem = commandProblem(command)
  if (problem) yield problem
  for (const variable of variablesIn(command))
    if (PLAIN_VARIABLES.includes(variable) || variable.startsWith('steps.'))
      yield `{{${variable}}} is never pasted into a command. A command step gets the result of the step before on standard input.`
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
