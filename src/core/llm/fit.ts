import { plural } from '../util/format'
import type { Turn } from './port'
import { estimateTokens, headOf } from './tokens'

export interface Fitted {
  turns: Turn[]
  /** More than the room when what cannot be cut is already too long. */
  tokens: number
  /** For the user: what of the latest exchange the model did not get whole. */
  cutNotes: string[]
}

const TURN_TOKENS = 4
const IMAGE_TOKENS = 1_000
const CUT_MARK_TOKENS = 30
/** With less of a file or a result than this, an old exchange is not worth keeping. */
const USEFUL_TOKENS = 200

/**
 * Keeps the system turns and the latest exchange, then as many earlier exchanges as there is room
 * for. Only files and tool results are ever cut, and an exchange is dropped whole.
 */
export function fit(all: Turn[], room: number): Fitted & { historyNotes: string[] } {
  const system = all.filter(({ role }) => role === 'system')
  const [latest = [], ...earlier] = exchangesOf(all).reverse()
  const current = shrink([...system, ...latest], room)
  const fitting: Fitted[] = []
  let left = room - current.tokens

  for (const exchange of earlier) {
    const kept = shrink(exchange, left)
    if (kept.tokens > left || kept.share < USEFUL_TOKENS) break
    fitting.push(kept)
    left -= kept.tokens
    if (kept.cutNotes.length > 0) break
  }
  const history = fitting.slice(0, stableCount(fitting.length, earlier.length)).reverse()
  const turns = [
    ...system,
    ...history.flatMap((exchange) => exchange.turns),
    ...current.turns.slice(system.length),
  ]
  const tokens = sum([current, ...history].map((part) => part.tokens))
  const dropped = all.length - turns.length
  const historyNotes = history.flatMap(({ cutNotes }) => cutNotes)
  if (dropped > 0)
    historyNotes.push(`The model's context had no room for ${plural(dropped, 'older message')}.`)
  return { turns, tokens, cutNotes: current.cutNotes, historyNotes }
}

/**
 * How many of the newest items to keep, when `fitting` of `total` have room. Old ones are dropped
 * up to a quarter at a time, so that the start of the request stays the same and can be cached.
 */
export function stableCount(fitting: number, total: number): number {
  const step = 2 ** Math.floor(Math.log2(Math.max(1, fitting / 4)))
  return total - Math.ceil(Math.max(0, total - fitting) / step) * step
}

/** An exchange is a user's turn and all that answers it. */
function exchangesOf(turns: Turn[]): Turn[][] {
  const exchanges: Turn[][] = []
  for (const turn of turns) {
    if (turn.role === 'system') continue
    const open = exchanges.at(-1)
    if (open && turn.role !== 'user') open.push(turn)
    else exchanges.push([turn])
  }
  return exchanges
}

function shrink(turns: Turn[], room: number): Fitted & { share: number } {
  const fixed = sum(turns.map(fixedTokens))
  const sizes = turns.flatMap(cuttableTexts).map((text) => estimateTokens(text, room))
  const share = fairShare(sizes, room - fixed)
  if (share === Infinity) return { turns, tokens: fixed + sum(sizes), cutNotes: [], share }

  const notes = new Set<string>()
  const cut = (text: string, what: string): string => {
    if (estimateTokens(text, share) <= share) return text
    notes.add(`${what} was cut to fit the model's context.`)
    const head = headOf(text, share - CUT_MARK_TOKENS)
    return `${head}\n[Cut to fit the model: the first ${head.length} of ${text.length} characters.]`
  }
  const shorter = turns.map((turn): Turn => {
    if (turn.role === 'tool') return { ...turn, text: cut(turn.text, 'A tool result') }
    if (turn.role !== 'user') return turn
    const attachments = turn.attachments?.map((file) =>
      file.kind === 'text' ? { ...file, text: cut(file.text, file.name) } : file,
    )
    return { ...turn, attachments }
  })
  const tokens = fixed + sum(sizes.map((size) => Math.min(size, share)))
  return { turns: shorter, tokens, cutNotes: [...notes], share }
}

/** The size to cut the longest texts to, so that short ones stay whole. Infinity if all fit. */
function fairShare(sizes: number[], room: number): number {
  let left = room
  for (const [place, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - place))
    if (size > share) return Math.max(share, 2 * CUT_MARK_TOKENS)
    left -= size
  }
  return Infinity
}

function cuttableTexts(turn: Turn): string[] {
  if (turn.role === 'tool') return [turn.text]
  const files = turn.role === 'user' ? (turn.attachments ?? []) : []
  return files.flatMap((file) => (file.kind === 'text' ? file.text : []))
}

function fixedTokens(turn: Turn): number {
  if (turn.role === 'tool') return TURN_TOKENS + (turn.images?.length ?? 0) * IMAGE_TOKENS
  const files = turn.role === 'user' ? (turn.attachments ?? []) : []
  const {
    toolCalls: calls = [],
    echo,
    reasoning = '',
  } = (turn.role === 'assistant' && turn.reply) || {}
  return sum([
    TURN_TOKENS + estimateTokens(turn.text) + (echo ? estimateTokens(reasoning) : 0),
    ...files.map((file) =>
      file.kind === 'image' ? IMAGE_TOKENS : TURN_TOKENS + estimateTokens(file.name),
    ),
    ...calls.map((call) => estimateTokens(call.name + JSON.stringify(call.arguments))),
  ])
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0)
