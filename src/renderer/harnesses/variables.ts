// The variables that the editor offers in a step, with the fields that `output` schemas declare.
import { needsOf, schemaOfVariable } from '@core/harness/check'
import { isForEach } from '@core/harness/items'
import type { HarnessStep } from '@core/schema'
import { isObject } from '@core/util/json'

export interface Variables {
  /** For its prompt or arguments. */
  all: string[]
  /** Those that hold a list, or may hold lines. The declared lists are first. */
  lists: string[]
  /** The fields of another step's output. */
  fieldsOf(name: string): string[]
}

export function variablesAt(steps: HarnessStep[], index: number): Variables {
  const step = steps[index]
  const schemaOf = (variable: string): Record<string, unknown> => {
    const schema = step && schemaOfVariable(steps, step, variable).schema
    return isObject(schema) ? schema : {}
  }
  const keysOf = (variable: string): string[] => Object.keys(schemaOf(variable).properties ?? {})
  const withFields = (variable: string): string[] => [
    variable,
    ...keysOf(variable).map((key) => `${variable}.${key}`),
  ]

  const needs = needsOf(steps, index)
  const above = steps.slice(0, index).map(({ name }) => name)
  const outputs = [...new Set([...above, ...needs])].flatMap((name) => withFields(`steps.${name}`))
  const ofType = (type?: string): string[] =>
    outputs.filter((variable) => schemaOf(variable).type === type)
  return {
    all: [
      ...(isForEach(step) ? withFields('item') : []),
      ...[
        'input',
        ...(needs.length > 0 ? ['previous'] : []),
        ...outputs,
        'event',
        'now',
        'lastRun',
      ],
    ],
    lists: [...ofType('array'), ...ofType(undefined), 'input'],
    fieldsOf: (name) => keysOf(`steps.${name}`),
  }
}
