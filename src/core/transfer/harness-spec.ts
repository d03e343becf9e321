import type { WorkStep } from '../harness/items'
import {
  CONDITION_TESTS,
  type Condition,
  type Harness,
  type HarnessStep,
  type Provider,
} from '../schema'
import { InputError } from '../util/errors'
import { isObject, parseObject, type JsonObject } from '../util/json'
import { fieldsOf, placeOf, type Fields } from './fields'
import {
  modelFromSpec,
  oneOf,
  parseCount,
  parseRounds,
  parseToolList,
  specOfModel,
  splitNames,
  within,
} from './values'

const COMMON_KEYS = ['name', 'needs', 'when', 'on-error'] as const
const WORK_KEYS = [...COMMON_KEYS, 'output', 'for-each', 'max-items', 'at-once'] as const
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
  const fields = fieldsOf(entry, [...WORK_KEYS, ...AGENT_KEYS, ...TOOL_KEYS, 'approval', 'command'])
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
  const work = { ...common, ...dataKeysFrom(fields) }

  // Each kind reads the entry again with only its own keys, so that a stray one is refused.
  if (fields.raw('tool') !== undefined) {
    const input = fieldsOf(entry, [...WORK_KEYS, ...TOOL_KEYS]).raw('arguments') ?? {}
    if (!isObject(input)) throw new InputError('arguments: expected keys with values.')
    return { ...work, kind: 'tool', tool: fields.required('tool').trim(), arguments: input }
  }
  if (fields.raw('command') !== undefined) {
    const command = fieldsOf(entry, [...WORK_KEYS, 'command']).required('command')
    return { ...work, kind: 'command', command: command.trim() }
  }
  if (fields.raw('approval') !== undefined) {
    const prompt = fieldsOf(entry, [...COMMON_KEYS, 'approval']).required('approval')
    return { ...common, kind: 'approval', prompt }
  }
  const agent = fieldsOf(entry, [...WORK_KEYS, ...AGENT_KEYS])
  const [tools, rounds] = [agent.texts('tools'), agent.text('rounds')]
  const model = { model: agent.text('model'), provider: agent.text('provider') }
  return {
    ...work,
    kind: 'agent',
    prompt: agent.required('prompt'),
    instructions: agent.text('instructions'),
    model: modelFromSpec(model, providers) ?? undefined,
    tools: tools && parseToolList(tools),
    rounds: rounds === undefined ? undefined : parseRounds(rounds),
  }
}

function dataKeysFrom(
  fields: Fields<(typeof WORK_KEYS)[number]>,
): Pick<WorkStep, 'output' | 'forEach' | 'maxItems' | 'atOnce'> {
  const [maxItems, atOnce] = (['max-items', 'at-once'] as const).map((key) => {
    const text = fields.text(key)
    return text === undefined ? undefined : within(key, () => parseCount(text))
  })
  const output = fields.raw('output')
  return {
    output: output === undefined ? undefined : within('output', () => schemaFrom(output)),
    forEach: fields.texts('for-each')?.join('\n'),
    ...{ maxItems, atOnce },
  }
}

/** A schema may also be pasted as JSON text. */
function schemaFrom(given: unknown): JsonObject {
  const schema = typeof given === 'string' ? parseObject(given) : given
  if (!isObject(schema)) throw new InputError('expected a JSON Schema, such as { type: object }.')
  // YAML reads the null in `type: [string, null]` as a value, and JSON Schema wants the word.
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === 'type' && Array.isArray(value) ? value.map(String) : value,
  ) as JsonObject
}

function conditionFrom(entry: unknown): Condition {
  const fields = fieldsOf(entry, ['step', 'field', ...CONDITION_TESTS])
  const [test, second] = CONDITION_TESTS.filter((each) => fields.raw(each) !== undefined)
  if (!test || second) throw new InputError(`give one of ${CONDITION_TESTS.join(', ')}.`)
  const field = fields.text('field')?.trim() || undefined
  return { step: fields.required('step').trim(), field, test, text: fields.text(test) ?? '' }
}

export function entryOfHarness(harness: HarnessSpec, providers: Provider[]): JsonObject {
  return {
    name: harness.name,
    description: harness.description || undefined,
    steps: harness.steps.map((step) => ({
      name: step.name,
      ...(step.kind !== 'approval' && {
        'for-each': step.forEach,
        'max-items': step.maxItems,
        'at-once': step.atOnce,
      }),
      ...ownKeys(step, providers),
      output: step.kind === 'approval' ? undefined : step.output,
      needs: step.needs,
      when: step.when && entryOfCondition(step.when),
      'on-error': step.onError,
    })),
  }
}

function entryOfCondition({ step, field, test, text }: Condition): JsonObject {
  return { step, field, [test]: String(Number(text)) === text ? Number(text) : text }
}

function ownKeys(step: HarnessStep, providers: Provider[]): JsonObject {
  if (step.kind === 'tool') return { tool: step.tool, arguments: step.arguments }
  if (step.kind === 'command') return { command: step.command }
  if (step.kind === 'approval') return { approval: step.prompt }
  const { prompt, instructions, model, tools, rounds } = step
  return { prompt, instructions, ...specOfModel(model, providers), tools, rounds }
}
