// What a harness's variables stand for. All of it is read from the journal, so a resumed run sees the same.
import { needsOf, schemaOfVariable } from '../harness/check'
import { asText, fieldOf, itemsOf, parseWhole } from '../harness/data'
import { eventValue } from '../harness/event-values'
import { isForEach, itemScope, stepOf, type ForEachStep } from '../harness/items'
import { fieldSchema } from '../harness/output-schema'
import {
  fill,
  onlyVariableIn,
  parseVariable,
  variablesIn,
  type Inserted,
} from '../harness/template'
import { itemsOfTool, refuseCut } from '../harness/tool-data'
import { toldTime, type RunContext } from '../runs/context'
import type { Journal } from '../runs/journal'
import { isStandIn } from '../runs/recording'
import { finishedCalls } from '../runs/report'
import type { Briefing, HarnessStep, RunEvent, StageStep } from '../schema'
import { InputError } from '../util/errors'
import { formatInZone } from '../util/format'
import { isObject } from '../util/json'

export type Ended = Extract<StageStep, { output: string }>

export function endedIn(journal: Journal, scope: string): Ended | undefined {
  const stage = journal.get(scope)
  return stage?.type === 'stage' && 'output' in stage ? stage : undefined
}

/** Stands for a value that a rehearsal cannot know, because it did not run the step that gives it. */
export const UNKNOWN = Symbol('unknown')

export interface Values {
  /** `item` is the one that the step is working on, if it has a for-each. */
  lookUp(step: HarnessStep, variable: string, item?: unknown): Inserted
  /** The same with no names added, for a command or a condition. */
  bare(step: HarnessStep, variable: string): Inserted
  itemsFor(step: ForEachStep): unknown[]
  /** A for-each step's output: its items' results, in order. */
  joinItems(step: ForEachStep, count: number, withLabels: boolean): string
  /** In a rehearsal: `source` was not run, so `step` must do without its data. Notes that. */
  lacksData(step: HarnessStep, source: string): boolean
}

export function createValues(
  ctx: RunContext,
  steps: HarnessStep[],
  { prompt, briefing, event }: { prompt: string; briefing: Briefing; event?: RunEvent },
): Values {
  const { journal, plan, run, notes } = ctx
  const lastRun = briefing.previous ?? ''
  const named = (name: string): HarnessStep | undefined => steps.find((step) => step.name === name)
  const needs = (name: string): string[] =>
    needsOf(
      steps,
      steps.findIndex((step) => step.name === name),
    )
  const plain = (text: string): Inserted => ({ text, value: text })

  function lacksData(step: HarnessStep, source: string): boolean {
    const isSimulated =
      run.rehearsal &&
      named(source)?.kind !== 'agent' &&
      finishedCalls(journal.steps()).some(
        ({ scope, result }) => stepOf(scope) === source && isStandIn(result),
      )
    if (isSimulated)
      notes.add(
        `The rehearsal did not run "${source}", so "${step.name}" went on with stand-ins for its data.`,
      )
    return isSimulated
  }

  function requireWhole(name: string): void {
    const step = named(name)
    if (step?.kind !== 'agent' && !isForEach(step)) refuseCut(name, resultIn(name, step).text)
  }

  function resultIn(scope: string, step: HarnessStep | undefined): Inserted {
    const stage = endedIn(journal, scope)
    if (stage?.state === 'failed') return plain(`Error: ${stage.output}`)
    if (stage?.state !== 'done') return plain('')
    const value = step && 'output' in step && step.output ? parseWhole(stage.output) : undefined
    return value === undefined ? plain(stage.output) : { text: asText(value), value }
  }

  const itemResults = (step: ForEachStep, count: number): Inserted[] =>
    Array.from({ length: count }, (_, index) => resultIn(itemScope(step.name, index), step))

  function joinItems(step: ForEachStep, count: number, withLabels: boolean): string {
    const results = itemResults(step, count)
    if (step.output) return asText(results.flatMap(({ text, value }) => (text ? [value] : [])))
    // A model's answer often does not say which item it is about.
    const isLabelled = withLabels && step.kind === 'agent'
    const texts = results.flatMap(({ text }, index) => {
      const label = endedIn(journal, itemScope(step.name, index))?.item
      return !text ? [] : isLabelled ? `## ${label}\n${text}` : text
    })
    return texts.join(texts.some((text) => text.includes('\n')) ? '\n\n' : '\n')
  }

  function outputOf(name: string, withNames: boolean): Inserted {
    const [step, stage] = [named(name), endedIn(journal, name)]
    if (!isForEach(step) || stage?.state !== 'done') return resultIn(name, step)
    const count = stage.itemCount ?? 0
    return {
      text: joinItems(step, count, withNames),
      value: itemResults(step, count).map(({ value }) => value),
    }
  }

  /** The steps behind `{{previous}}`. An approval or a skipped step passes its input through. */
  function sourcesOf(name: string): string[] {
    const handsOn = (need: string): boolean =>
      endedIn(journal, need)?.state === 'skipped' || named(need)?.kind === 'approval'
    const sources = new Set(needs(name))
    for (const source of sources)
      if (handsOn(source)) needs(source).forEach((need) => sources.add(need))
    return [...sources].filter((source) => !handsOn(source))
  }

  function joined(sources: string[], withNames: boolean): Inserted {
    const [only, second] = sources
    if (only !== undefined && second === undefined) return outputOf(only, withNames)
    const texts = sources.map(
      (name) => (withNames ? `## ${name}\n` : '') + outputOf(name, withNames).text,
    )
    return plain(texts.join('\n\n'))
  }

  function sourcesIn(step: HarnessStep, variable: string): string[] {
    const { root, step: name } = parseVariable(variable)
    return name !== undefined ? [name] : root === 'previous' ? sourcesOf(step.name) : []
  }

  function whole(step: HarnessStep, variable: string, item: unknown, withNames: boolean): Inserted {
    switch (parseVariable(variable).root) {
      case 'input':
        return { ...plain(prompt), isOwn: event?.source !== 'manual' }
      case 'now':
        return plain(`${formatInZone(toldTime(ctx), plan.timeZone)} (${plan.timeZone})`)
      case 'lastRun':
        return plain(lastRun)
      case 'item':
        return { text: asText(item), value: item }
      default:
        return joined(sourcesIn(step, variable), withNames)
    }
  }

  function fromEvent(path: string[]): Inserted {
    const variable = ['event', ...path].join('.')
    if (!event) throw new InputError(`{{${variable}}} has no value, as no event started this run.`)
    let value = eventValue(event, variable)
    if (value === undefined) {
      // One level up gives the message that names the fields which are there.
      const body = parseWhole(event.text)
      const all = isObject(body) ? { ...event.fields, ...body } : (body ?? event.fields)
      const above = path.slice(0, -1)
      const parent = above.length > 0 ? fromEvent(above).value : all
      value = fieldOf(parent, path.at(-1) ?? '', `{{${['event', ...above].join('.')}}}`, false)
    }
    return { text: asText(value), value }
  }

  function resolve(
    step: HarnessStep,
    variable: string,
    item: unknown,
    withNames: boolean,
  ): Inserted {
    const { root, step: source, path } = parseVariable(variable)
    if (root === 'event') return fromEvent(path)
    const isUnknown =
      root === 'item'
        ? item === UNKNOWN
        : path.length > 0 && sourcesIn(step, variable).some((name) => lacksData(step, name))
    if (isUnknown) return plain(`[${variable}]`)
    const start = whole(step, variable, item, withNames)
    const wasSkipped = source !== undefined && endedIn(journal, source)?.state === 'skipped'
    const isFirstRun = root === 'lastRun' && !lastRun
    if (path.length === 0 || wasSkipped || isFirstRun) return start
    sourcesIn(step, variable).forEach(requireWhole)

    let name = source === undefined ? root : `steps.${source}`
    let [value, schema] = [start.value, schemaOfVariable(steps, step, name).schema]
    for (const key of path) {
      schema = fieldSchema(schema, key)
      value = fieldOf(value, key, `{{${name}}}`, schema !== undefined)
      name += `.${key}`
    }
    return { text: asText(value), value }
  }

  const bare: Values['bare'] = (step, variable) => resolve(step, variable, undefined, false)

  function itemsIn(name: string): unknown[] {
    const [source, { value }] = [named(name), outputOf(name, false)]
    // An item that failed, or had nothing to report, left no result to work on.
    if (isForEach(source) && Array.isArray(value))
      return value.filter(
        (result, index) =>
          result !== '' && endedIn(journal, itemScope(name, index))?.state === 'done',
      )
    const isResult = source?.kind === 'tool' && typeof value === 'string'
    const listed = isResult ? itemsOfTool(source.tool, value) : undefined
    return listed ?? itemsOf(value, `{{steps.${name}}}`)
  }

  function itemsFor(step: ForEachStep): unknown[] {
    const sources = variablesIn(step.forEach).flatMap((variable) => sourcesIn(step, variable))
    if (sources.some((name) => lacksData(step, name))) return [UNKNOWN]
    // The lines of an error message must not be worked on as items.
    const failed = sources.find((name) => endedIn(journal, name)?.state === 'failed')
    if (failed) throw new InputError(`It has no list to go through, as "${failed}" failed.`)
    sources.forEach(requireWhole)
    const only = onlyVariableIn(step.forEach)
    if (only === undefined)
      return itemsOf(
        fill(step.forEach, (variable) => bare(step, variable).text),
        'Its for-each',
      )
    return sources.length > 0 && parseVariable(only).path.length === 0
      ? sources.flatMap(itemsIn)
      : itemsOf(bare(step, only).value, `{{${only}}}`)
  }

  return {
    lookUp: (step, variable, item) => resolve(step, variable, item, true),
    ...{ bare, itemsFor, joinItems, lacksData },
  }
}
