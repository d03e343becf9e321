import type { MathJsInstance, MathNode } from 'mathjs'
import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { TookTooLong, withinTimeLimit } from '../base/time-limit'
import { defineTool } from './tool'

const MAX_EXPRESSION_LENGTH = 2_000
const TIME_LIMIT_MS = 2_000

// Nothing here builds a large value from a short text, or reaches the library's own machinery.
const FUNCTIONS = new Set(
  `abs acos acosh asin asinh atan atan2 atanh cbrt ceil combinations cos cosh cot count csc cube
   det dot exp factorial fix floor gamma gcd hypot lcm log log10 log2 max mean median min mod
   nthRoot permutations pow prod round sec sign sin sinh sqrt square std sum tan tanh
   variance`.split(/\s+/),
)
const NODES = new Set(
  [
    'Array',
    'Conditional',
    'Constant',
    'Function',
    'Operator',
    'Parenthesis',
    'Relational',
    'Symbol',
  ].map((kind) => `${kind}Node`),
)

let loaded: MathJsInstance | undefined

export const calculator = defineTool({
  name: 'calculator',
  description: 'Evaluate maths, with units: "2^10 / 3", "5 km to mi".',
  effect: 'read',
  input: { expression: z.string() },
  async run({ expression }) {
    if (expression.trim() === '') throw new InputError('The expression is empty.')
    if (expression.length > MAX_EXPRESSION_LENGTH) {
      throw new InputError(`The expression is longer than ${MAX_EXPRESSION_LENGTH} characters.`)
    }
    // The one-file build loads much faster than the package's many modules.
    const { default: bundle } = await import('mathjs/lib/browser/math.js')
    const math = (loaded ??= bundle.create({ number: 'BigNumber' }))
    const tree = math.parse(plain(expression))
    restrict(math, tree)
    const compiled = tree.compile()
    try {
      return withinTimeLimit('The calculation', TIME_LIMIT_MS, () =>
        show(math, compiled.evaluate()),
      )
    } catch (error) {
      // It was stopped at an arbitrary point, so its state cannot be trusted.
      if (error instanceof TookTooLong) loaded = undefined
      throw error
    }
  },
})

/** Reads an expression as people and models write it. */
function plain(expression: string): string {
  return expression
    .trim()
    .replace(/\*\*/g, '^')
    .replace(/[×·]/g, '*')
    .replace(/÷/g, '/')
    .replace(/\$(?=[\d.])/g, '')
    .replace(/−/g, '-')
    .replace(/\bln\(/g, 'log(')
    .replace(/\bmin\b(?!\s*\()/g, 'minute')
    .replace(/\bsec\b(?!\s*\()/g, 'second')
}

function restrict(math: MathJsInstance, tree: MathNode): void {
  tree.traverse((node, path) => {
    if (!NODES.has(node.type)) {
      throw new InputError('Give one expression, with no variables, ranges or indexes.')
    }
    if (!math.isSymbolNode(node) || FUNCTIONS.has(node.name)) return
    if (path === 'fn' || typeof Reflect.get(math, node.name) === 'function') {
      throw new InputError(`The function ${node.name} is not available.`)
    }
  })
}

function show(math: MathJsInstance, value: unknown): string {
  if (typeof value === 'function') throw new InputError('A function needs arguments.')
  const isExact = math.isBigNumber(value) && value.isInteger() && value.abs().lt('1e60')
  return isExact
    ? value.toFixed()
    : math.format(value, { precision: 15, lowerExp: -9, upperExp: 15 })
}
