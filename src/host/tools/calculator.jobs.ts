import type { MathNode } from 'mathjs'
// The one-file build loads much faster than the package's many modules.
import bundle from 'mathjs/lib/browser/math.js'
import { InputError } from '@core/util/errors'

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

const math = bundle.create({ number: 'BigNumber' })
// The library sets itself up on first use, which should not count against a calculation's time.
math.evaluate('1 + 1')

export function calculate(expression: string): string {
  const tree = math.parse(plain(expression))
  restrict(tree)
  return show(tree.compile().evaluate())
}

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

function restrict(tree: MathNode): void {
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

function show(value: unknown): string {
  if (typeof value === 'function') throw new InputError('A function needs arguments.')
  const isExact = math.isBigNumber(value) && value.isInteger() && value.abs().lt('1e60')
  return isExact
    ? value.toFixed()
    : math.format(value, { precision: 15, lowerExp: -9, upperExp: 15 })
}
