import { harnessProblems, type HarnessProblem } from '@core/harness/check'
import type { HarnessDraft } from '@core/harness/save'
import { fill, parseVariable } from '@core/harness/template'
import { newId } from '@core/util/ids'
import { parseObject } from '@core/util/json'
import type { Condition, Harness, HarnessStep, ModelRef } from '@core/schema'

/** A step as the editor holds it: every kind's fields at once, and its arguments as typed. */
export interface StepForm {
  key: string
  kind: HarnessStep['kind']
  name: string
  /** The name that other steps use, which lags while the typed one is empty or taken. */
  knownAs: string
  prompt: string
  instructions: string
  model: ModelRef | null
  tools: string[] | null
  rounds: number | undefined
  tool: string
  command: string
  json: string
  /** Its JSON Schema, as typed. */
  output: string
  forEach: string | null
  maxItems: string
  atOnce: string
  needs: string[] | null
  when: Condition | null
  onError: 'stop' | 'continue'
}

export interface HarnessForm {
  id: string
  name: string
  description: string
  steps: StepForm[]
}

const NEW_NAMES = { agent: 'step', tool: 'tool', command: 'command', approval: 'approve' }

const NOT_JSON = {
  json: 'The arguments must be a JSON object, such as {"url": "{{input}}"}.',
  output: 'The schema must be a JSON object, such as {"type": "number"}.',
}

export function unusedName(wanted: string, others: { name: string }[], gap = ' '): string {
  const taken = new Set(others.map(({ name }) => name.toLowerCase()))
  let name = wanted
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${wanted}${gap}${count}`
  return name
}

function stepForm(step: HarnessStep): StepForm {
  const agent = step.kind === 'agent' ? step : undefined
  const work = step.kind === 'approval' ? undefined : step
  const input = step.kind === 'tool' ? step.arguments : {}
  return {
    key: newId(),
    kind: step.kind,
    name: step.name,
    knownAs: step.name,
    prompt: 'prompt' in step ? step.prompt : '',
    command: step.kind === 'command' ? step.command : '',
    instructions: agent?.instructions ?? '',
    model: agent?.model ?? null,
    tools: agent?.tools ?? null,
    rounds: agent?.rounds,
    tool: step.kind === 'tool' ? step.tool : '',
    json: Object.keys(input).length > 0 ? JSON.stringify(input, null, 2) : '',
    output: work?.output ? JSON.stringify(work.output, null, 2) : '',
    forEach: work?.forEach ?? null,
    maxItems: work?.maxItems?.toString() ?? '',
    atOnce: work?.atOnce?.toString() ?? '',
    needs: step.needs ?? null,
    when: step.when ?? null,
    onError: step.onError ?? 'stop',
  }
}

export function newStep(kind: HarnessStep['kind'], others: StepForm[]): StepForm {
  const name = unusedName(NEW_NAMES[kind], others, '-')
  if (kind === 'command') return stepForm({ kind, name, command: '' })
  return stepForm(
    kind === 'tool' ? { kind, name, tool: '', arguments: {} } : { kind, name, prompt: '' },
  )
}

export function formOf(id: string, harness: Harness | undefined): HarnessForm {
  if (!harness) return { id, name: '', description: '', steps: [newStep('agent', [])] }
  const { name, description, steps } = structuredClone(harness)
  return { id, name, description, steps: steps.map(stepForm) }
}

function stepOf(form: StepForm): HarnessStep {
  const { kind, prompt, instructions, model, tools, needs, when, onError } = form
  const common = {
    name: form.name.trim(),
    ...(needs && { needs }),
    ...(when && { when: { ...when, field: when.field?.trim() || undefined } }),
    ...(onError === 'continue' && { onError }),
  }
  if (kind === 'approval') return { ...common, kind, prompt }
  // What is no number becomes 0, which is refused.
  const count = (typed: string): number | undefined =>
    typed.trim() ? Number(typed) || 0 : undefined
  const { forEach, maxItems, atOnce } = form
  const work = {
    ...common,
    output: parseObject(form.output),
    ...(forEach !== null && { forEach, maxItems: count(maxItems), atOnce: count(atOnce) }),
  }
  if (kind === 'command') return { ...work, kind, command: form.command.trim() }
  if (kind === 'tool') {
    return { ...work, kind, tool: form.tool.trim(), arguments: parseObject(form.json) ?? {} }
  }
  const own = { ...(instructions.trim() && { instructions }), ...(model && { model }) }
  return { ...work, kind, prompt, ...own, ...(tools && { tools }), rounds: form.rounds }
}

/** Plain data, since the store cannot take Vue's proxies. */
export function harnessOf({ id, name, description, steps }: HarnessForm): HarnessDraft {
  return JSON.parse(JSON.stringify({ id, name, description, steps: steps.map(stepOf) }))
}

export const problemsOf = (form: HarnessForm): HarnessProblem[] => [
  ...harnessProblems(harnessOf(form)),
  ...unreadableJson(form),
]

export function unreadableJson(form: HarnessForm): HarnessProblem[] {
  return form.steps.flatMap((typed, step) =>
    (['json', 'output'] as const).flatMap((field) =>
      typed[field].trim() && !parseObject(typed[field]) ? { step, message: NOT_JSON[field] } : [],
    ),
  )
}

/** Makes the needs, conditions and templates that name a step follow its new name. */
export function followRename(steps: StepForm[], renamed: StepForm): void {
  const [from, to] = [renamed.knownAs, renamed.name.trim()]
  const isTaken = steps.some((step) => step !== renamed && step.knownAs === to)
  if (!to || /[{}"\\.[]/.test(to) || isTaken) return
  const follow = (name: string): string => (name === from ? to : name)
  const inTemplate = (text: string): string =>
    fill(text, (variable) => {
      const { step, path } = parseVariable(variable)
      return `{{${step === from ? ['steps', to, ...path].join('.') : variable}}}`
    })

  renamed.knownAs = to
  for (const step of steps) {
    step.needs &&= step.needs.map(follow)
    step.forEach &&= inTemplate(step.forEach)
    if (step.when) step.when.step = follow(step.when.step)
    for (const field of ['prompt', 'instructions', 'json'] as const) {
      step[field] = inTemplate(step[field])
    }
  }
}
