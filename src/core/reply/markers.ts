import { BADGE, FEEDBACK, FINDING, readBar, TODO, unlisted } from './items'

/**
 * How far a section reaches. `line` is its own line; `block` runs to the next marker; `raw` only to
 * a marker alone on its line; a `list` also ends where prose follows a blank line.
 */
type Reach = 'line' | 'block' | 'raw' | 'list'

interface Rule {
  reach: Reach
  /** Tells an item with no bullet from the prose after the list. */
  isItem?(line: string): boolean
  /** Without this, an argument is the first line of the body. */
  takesArgument?: boolean
}

const RULES = {
  thinking: { reach: 'list' },
  badges: { reach: 'list', isItem: (line) => BADGE.test(line) },
  findings: { reach: 'list', isItem: (line) => FINDING.test(line) },
  suggestions: { reach: 'list' },
  todos: { reach: 'list', isItem: (line) => TODO.test(line) },
  code: { reach: 'raw', takesArgument: true },
  files: { reach: 'list' },
  error: { reach: 'block', takesArgument: true },
  'security-warning': { reach: 'block' },
  tool: { reach: 'block', takesArgument: true },
  confirmation: { reach: 'list' },
  'task-completed': { reach: 'line' },
  'team-feedback': { reach: 'list', isItem: (line) => FEEDBACK.test(line) },
  viz: { reach: 'list', isItem: (line) => readBar(line) !== null },
  html: { reach: 'raw' },
  divider: { reach: 'line' },
} satisfies Record<string, Rule>

export type CardKind = keyof typeof RULES

export const ruleOf = (kind: CardKind | 'text'): Rule =>
  kind === 'text' ? { reach: 'block' } : RULES[kind]

const NAMES = Object.keys(RULES)
const MARKER = /^\[([a-z-]{1,20})(?::([^\]\n]{0,200}))?\](?!\()/i
const HALF_MARKER = /^\[([a-z-]{0,20})(:[^\]]{0,200})?\]?$/i
const HALF_CLOSER = /\[(\/[a-z-]{0,20})?$/i

function kindOf(name: string): CardKind | undefined {
  const lower = name.toLowerCase()
  return lower === 'file' ? 'files' : NAMES.includes(lower) ? (lower as CardKind) : undefined
}

export interface Marker {
  kind: CardKind
  argument: string
  /** What follows it on its line. */
  rest: string
}

export function readMarker(line: string): Marker | null {
  if (!line.startsWith('[')) return null
  const [whole = '', name = '', argument = ''] = MARKER.exec(line) ?? []
  const kind = kindOf(name)
  return kind ? { kind, argument: argument.trim(), rest: line.slice(whole.length) } : null
}

/** Splits a line around the closing tag of `kind`. A tag in backticks is only being quoted. */
export function splitAtCloser(line: string, kind: CardKind): [string, string] | null {
  if (!line.includes('[/')) return null
  const found = new RegExp(`(?<!\`)\\[/${kind === 'files' ? 'files?' : kind}\\]`, 'i').exec(line)
  return found && [line.slice(0, found.index), line.slice(found.index + found[0].length)]
}

export const continuesList = (kind: CardKind | 'text', line: string): boolean =>
  unlisted(line) !== line.trim() || (ruleOf(kind).isItem?.(line.trim()) ?? false)

/** What can be shown of a line that is still arriving. Even `[file]` may yet become a link. */
export function withoutHalfMarker(line: string, open: CardKind | 'text'): string {
  const [whole, name = '', argument] = HALF_MARKER.exec(line) ?? []
  if (whole) {
    const named = argument !== undefined || whole.endsWith(']')
    if (named ? kindOf(name) : NAMES.some((known) => known.startsWith(name.toLowerCase())))
      return ''
  }
  const tail = HALF_CLOSER.exec(line.slice(-22))?.[0]
  return tail && (open !== 'text' || tail === line) ? line.slice(0, -tail.length) : line
}
