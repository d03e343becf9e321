import { targetOf } from '../../harness/output-schema'
import { isObject, type JsonObject } from '../../util/json'

const SAMPLE_ITEMS = 3
const MAX_SAMPLE_ITEMS = 20
const MAX_DEPTH = 5
const FORMATS: Record<string, string> = {
  date: '2000-01-01',
  time: '12:00:00Z',
  'date-time': '2000-01-01T12:00:00Z',
  email: 'demo@example.com',
  uri: 'https://example.com/',
}

/** A value that fits a step's `output`. A script cannot read, so its texts say that they are a demo. */
export function sampleOf(root: JsonObject): unknown {
  function sample(given: unknown, name: string, depth: number): unknown {
    if (!isObject(given) || depth > MAX_DEPTH * 2) return `Demo ${name}`
    const { $ref, anyOf, oneOf, examples, properties, items, format } = given
    const [choice] = [anyOf, oneOf].find(Array.isArray) ?? []
    const other: unknown = typeof $ref === 'string' ? targetOf($ref, root) : choice
    if (other) return sample(other, name, depth + 1)
    const [listed] = [examples, given.enum].find(Array.isArray) ?? []
    const stated: unknown = given.const ?? listed ?? given.default
    if (stated !== undefined) return stated

    const limit = (keyword: string, otherwise: number): number =>
      Number(given[keyword] ?? otherwise)
    switch ([given.type].flat()[0] ?? (properties ? 'object' : items ? 'array' : 'string')) {
      case 'object':
        return Object.fromEntries(
          Object.entries(properties ?? {}).map(([key, inner]) => [
            key,
            sample(inner, key, depth + 1),
          ]),
        )
      case 'array': {
        const usual = Math.max(depth < MAX_DEPTH ? SAMPLE_ITEMS : 0, limit('minItems', 0))
        const length = Math.min(usual, limit('maxItems', Infinity), MAX_SAMPLE_ITEMS)
        return Array.from({ length }, (_, n) => sample(items, `${name} ${n + 1}`, depth + 1))
      }
      case 'number':
      case 'integer':
        return Math.min(
          limit('minimum', limit('exclusiveMinimum', -1) + 1),
          limit('maximum', Infinity),
        )
      case 'boolean':
        return false
      case 'null':
        return null
      default:
        return (
          FORMATS[String(format)] ??
          `Demo ${name}`.padEnd(limit('minLength', 0), '.').slice(0, limit('maxLength', Infinity))
        )
    }
  }
  return sample(root, 'answer', 0)
}
