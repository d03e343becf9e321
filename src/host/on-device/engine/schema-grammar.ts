import { isObject, type JsonObject } from '@core/util/json'

/** White space and digits are bounded, so that a model cannot write them for ever. */
const JSON_RULES = String.raw`
space ::= (" " | "\n" [ \t]{0,20})?
comma ::= "," space
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,24})
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" space (value (comma value)* space)? "]"
object ::= "{" space (string ":" space value (comma string ":" space value)* space)? "}"
value ::= object | array | string | number | boolean | null
`
const SCALARS = ['string', 'integer', 'number', 'boolean', 'null']
/** llama.cpp refuses a grammar with long counted repetitions. */
const MAX_COUNTED_ITEMS = 32

const literal = (value: unknown): string => JSON.stringify(JSON.stringify(value))
const either = (options: string[]): string => `(${options.join(' | ')})`
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const fieldsOf = (value: unknown): JsonObject => (isObject(value) ? value : {})

/**
 * Turns a tool's JSON Schema into llama.cpp's grammar format (GBNF), with `arguments` as the top
 * rule. It enforces types, property names, required properties, enums and the length of short
 * lists. Other keywords, such as `pattern` and `minimum`, are left for the tool to check.
 */
export function schemaGrammar(root: JsonObject): string {
  const rules: string[] = []
  const references = new Map<string, string>()

  /** The name is given out before the body is made, so that a rule can refer to itself. */
  function rule(body: (name: string) => string): string {
    const place = rules.push('') - 1
    const name = `rule${place}`
    rules[place] = `${name} ::= ${body(name)}`
    return name
  }

  const resolve = (pointer: string): unknown =>
    pointer
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
      .reduce<unknown>(
        (parent, key) => (Array.isArray(parent) ? parent[Number(key)] : fieldsOf(parent)[key]),
        pointer.startsWith('#') ? root : undefined,
      )

  /** `open` holds the references entered since the last bracket: llama.cpp refuses such a cycle. */
  function valueOf(given: unknown, open: string[] = []): string {
    const { $ref, allOf, anyOf, oneOf, ...schema } = fieldsOf(given)
    if (typeof $ref === 'string') {
      if (open.includes($ref)) return 'value'
      const define = (name: string): string => {
        references.set($ref, name)
        return valueOf(resolve($ref), [...open, $ref])
      }
      return references.get($ref) ?? rule(define)
    }
    if (listOf(allOf).length === 1 && !schema.properties) return valueOf(listOf(allOf)[0], open)
    if (Array.isArray(allOf)) return typedValue(allOf.reduce<JsonObject>(merge, schema))
    const options = listOf(anyOf ?? oneOf)
    if (options.length === 0) return typedValue(schema)
    const withShared = (option: unknown): unknown =>
      fieldsOf(option).$ref && !schema.properties ? option : merge(schema, option)
    return either(options.map((option) => valueOf(withShared(option), open)))
  }

  function merge(base: JsonObject, given: unknown): JsonObject {
    const { $ref, ...own } = fieldsOf(given)
    const { $ref: _, ...target } = typeof $ref === 'string' ? fieldsOf(resolve($ref)) : {}
    const part = { ...target, ...own }
    if (!base.properties && !part.properties) return { ...base, ...part }
    const properties = { ...fieldsOf(base.properties), ...fieldsOf(part.properties) }
    const required = [...listOf(base.required), ...listOf(part.required)]
    return { ...base, ...part, properties, required } as JsonObject
  }

  function typedValue(schema: JsonObject): string {
    if ('const' in schema) return literal(schema.const)
    if (listOf(schema.enum).length > 0) return either(listOf(schema.enum).map(literal))
    const types = [schema.type ?? (schema.properties ? 'object' : [])].flat()
    const options = types.map((type) => {
      if (type === 'object') return rule(() => objectOf(schema))
      if (type === 'array') return rule(() => arrayOf(schema))
      return SCALARS.find((scalar) => scalar === type) ?? 'value'
    })
    return options.length > 0 ? either(options) : 'value'
  }

  function arrayOf({ items, prefixItems, minItems, maxItems }: JsonObject): string {
    if (prefixItems) return 'array'
    const counted = (count: unknown): number | undefined =>
      Number.isInteger(count) && Number(count) >= 0 && Number(count) <= MAX_COUNTED_ITEMS
        ? Number(count)
        : undefined
    const [min = 0, max] = [counted(minItems), counted(maxItems)]
    if (max === 0) return '"[]"'
    const item = rule(() => valueOf(items))
    const more = `{${Math.max(min - 1, 0)},${max ? Math.max(min, max) - 1 : ''}}`
    return `"[" space (${item} (comma ${item})${more} space)${min > 0 ? '' : '?'} "]"`
  }

  /**
   * Required properties come in the schema's order. Optional ones may come anywhere around them,
   * because a model that writes them in another order would otherwise lose some.
   */
  function objectOf({ properties, required, additionalProperties: extra }: JsonObject): string {
    const declared = fieldsOf(properties)
    const needed = new Set(listOf(required).filter((key) => typeof key === 'string'))
    const pair = (key: string): string =>
      rule(() => `${literal(key)} ":" space ${valueOf(declared[key])}`)
    const keys = [...new Set([...Object.keys(declared), ...needed])]
    const fixed = keys.filter((key) => needed.has(key)).map(pair)
    const free = keys.filter((key) => !needed.has(key)).map(pair)
    // Made-up names are far more often a mistake than not, so a schema has to ask for them.
    const isOpen = extra ?? properties === undefined
    const most = isOpen || free.length > MAX_COUNTED_ITEMS ? '*' : `{0,${free.length}}`
    if (isOpen) free.push(rule(() => `string ":" space ${valueOf(extra)}`))

    if (free.length === 0) return `"{" space ${fixed.join(' comma ')} space "}"`
    const optional = rule(() => either(free))
    const after = `(comma ${optional})${most}`
    if (fixed.length === 0) return `"{" space (${optional} ${after} space)? "}"`
    const middle = fixed.map((each) => `${each} ${after}`).join(' comma ')
    return `"{" space (${optional} comma)${most} ${middle} space "}"`
  }

  const top = valueOf(root)
  return [`arguments ::= ${top}`, ...rules, JSON_RULES].join('\n')
}
