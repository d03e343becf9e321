import {
  CONDITION_TESTS,
  type Condition,
  type Harness,
  type HarnessStep,
  type Provider,
} from '../schema'
import { InputError } from '../util/errors'
import { isObject, type JsonObject } from '../util/json'
import { fieldsOf, placeOf } from './fields'
import {
  modelFromSpec,
  oneOf,
  parseRounds,
  parseToolList,
  specOfModel,
  splitNames,
  within,
} from './values'

const COMMON_KEYS = ['name', 'needs', 'when', 'on-error'] as const
const AGENT_KEYS = ['prompt', 'instructions', 'model', 'provider', 'tools', 'rounds'] as const
const TOOL_KEYS = ['tool', 'arguments'] as const

export type HarnessSpec = Pick<Harness, 'name' | 'description' | 'steps'>

export function harnessFromEntry(entry: unknown, providers: Provider[]): HarnessSpec {
  const fields = fieldsOf(entry, ['name', 'description', 'steps'])
  return {
    name: fields.required('name').trim(),
    description: fields.text('description')?.trim() ?? '',
    steps: fields
      .list('steps')
      .map((step, index) => within(placeOf('step', step, index), () => stepFrom(step, providers))),
  }
}

function stepFrom(entry: unknown, providers: Provider[]): HarnessStep {
  const fields = fieldsOf(entry, [
    ...COMMON_KEYS,
    ...AGENT_KEYS,
    ...TOOL_KEYS,
    'approval',
    'command',
  ])
  const [needs, when, onError] = [
    fields.texts('needs'),
    fields.raw('when'),
    fields.text('on-error'),
  ]
  const common = {
    name: fields.required('name').trim(),
    needs: needs && splitNames(needs),
    when: when === undefined ? undefined : within('when', () => conditionFrom(when)),
    onError: onError === undefined ? undefined : oneOf(onError, ['stop', 'continue']),
  }

  // Each kind reads the entry again with only its own keys, so that a stray one is refused.
  if (fields.raw('tool') !== undefined) {
    const input = fieldsOf(entry, [...COMMON_KEYS, ...TOOL_KEYS]).raw('arguments') ?? {}
    if (!isObject(input)) throw new InputError('arguments: expected keys with values.')
    return { ...common, kind: 'tool', tool: fields.required('tool').trim(), arguments: input }
  }
  if (fields.raw('command') !== undefined) {
    const command = fieldsOf(entry, [...COMMON_KEYS, 'command']).required('command')
    return { ...common, kind: 'command', command: command.trim() }
  }
  if (fields.raw('approval') !== undefined) {
    const prompt = fieldsOf(entry, [...COMMON_KEYS, 'approval']).required('approval')
    return { ...common, kind: 'approval', prompt }
  }
  const agent = fieldsOf(entry, [...COMMON_KEYS, ...AGENT_KEYS])
  const [tools, rounds] = [agent.texts('tools'), agent.text('rounds')]
  const model = { model: agent.text('model'), provider: agent.text('provider') }
  return {
    ...common,
    kind: 'agent',
    prompt: agent.required('prompt'),
    instructions: agent.text('instructions'),
    model: modelFromSpec(model, providers) ?? undefined,
    tools: tools && parseToolList(tools),
    rounds: rounds === undefined ? undefined : parseRounds(rounds),
  }
}

function conditionFrom(entry: unknown): Condition {
  const fields = fieldsOf(entry, ['step', ...CONDITION_TESTS])
  const [test, second] = CONDITION_TESTS.filter((each) => fields.raw(each) !== undefined)
  if (!test || second) throw new InputError(`give one of ${CONDITION_TESTS.join(', ')}.`)
  return { step: fields.required('step').trim(), test, text: fields.text(test) ?? '' }
}

export function entryOfHarness(harness: HarnessSpec, providers: Provider[]): JsonObject {
  return {
    name: harness.name,
    description: harness.description || undefined,
    steps: harness.steps.map((step) => ({
      name: step.name,
      ...ownKeys(step, providers),
      needs: step.needs,
      when: step.when && { step: step.when.step, [step.when.test]: step.when.text },
      'on-error': step.onError,
    })),
  }
}

function ownKeys(step: HarnessStep, providers: Provider[]): JsonObject {
  if (step.kind === 'tool') return { tool: step.tool, arguments: step.arguments }
  if (step.kind === 'command') return { command: step.command }
  if (step.kind === 'approval') return { approval: step.prompt }
  const { prompt, instructions, model, tools, rounds } = step
  return { prompt, instructions, ...specOfModel(model, providers), tools, rounds }
}
