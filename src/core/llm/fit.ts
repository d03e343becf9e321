import { plural } from '../util/format'
import type { ToolCall } from '../schema'
import { clip } from '../util/text'
import { withPictures } from './messages'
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
/** The newest rounds of a run are what the model is working on, so they are not shortened. */
const FRESH_ROUNDS = 2
const SHORTENED_LENGTH = 200
/** What the older rounds leave for the rest, when not everything fits. */
const MIN_FRESH_SHARE = 0.6
const SHORTENED = "Older tool results were shortened to fit the model's context."
const DROPPED = "The oldest rounds were left out to fit the model's context."

/**
 * Keeps the system turns and the latest exchange, then as many earlier exchanges as there is room
 * for. Only files, tool results and old calls are ever cut, and an exchange is dropped whole.
 */
export function fit(all: Turn[], room: number): Fitted & { historyNotes: string[] } {
  const system = all.filter(({ role }) => role === 'system')
  const [newest = [], ...older] = exchangesOf(all).reverse()
  const { turns: latest, cutNotes } = withFewerPictures(newest, room)
  const earlier = older.map((exchange) => withFewerPictures(exchange, room).turns)
  const compacted = compact(latest, room - tokensIn(system))
  const current = shrink([...system, ...compacted.turns], room)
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
  const dropped = earlier.flat().length - history.flatMap((kept) => kept.turns).length
  const historyNotes = [...history.flatMap(({ cutNotes }) => cutNotes), ...compacted.notes]
  if (dropped > 0)
    historyNotes.push(`The model's context had no room for ${plural(dropped, 'older message')}.`)
  return { turns, tokens, cutNotes: [...cutNotes, ...current.cutNotes], historyNotes }
}

/** The pictures in one message's documents, or in one result, may take a third of the room. */
function withFewerPictures(turns: Turn[], room: number): Omit<Fitted, 'tokens'> {
  const most = Math.max(1, Math.floor(room / 3 / IMAGE_TOKENS))
  const cutNotes = new Set<string>()
  let left = most
  function limit<Holder extends { text: string; images?: unknown[] }>(
    holder: Holder,
    what: string,
  ): Holder {
    const { text, images = [] } = holder
    const kept = images.slice(0, left)
    left -= kept.length
    if (kept.length === images.length) return holder
    const note = `The model's context had room for ${kept.length} of the ${images.length} images of ${what}.`
    cutNotes.add(note)
    return { ...holder, text: `[${note}]\n${text}`, images: kept }
  }
  const fewer = turns.map((turn): Turn => {
    left = most
    if (turn.role === 'tool') return limit(turn, 'a tool result')
    if (turn.role !== 'user' || !turn.attachments) return turn
    return {
      ...turn,
      attachments: turn.attachments.map((file) =>
        file.kind === 'text' ? limit(file, file.name) : file,
      ),
    }
  })
  return { turns: fewer, cutNotes: [...cutNotes] }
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
    if (open && (turn.role !== 'user' || turn.continues)) open.push(turn)
    else exchanges.push([turn])
  }
  return exchanges
}

/** Makes a long run fit: its oldest rounds are shortened, and if that is not enough, left out. */
function compact(exchange: Turn[], room: number): { turns: Turn[]; notes: string[] } {
  const starts = exchange.flatMap(({ role }, index) => (role === 'assistant' ? index : []))
  const rounds = starts.map((start, index) => exchange.slice(start, starts[index + 1]))
  const old = rounds.slice(0, -FRESH_ROUNDS).reverse()
  if (old.length === 0) return { turns: exchange, notes: [] }

  const [prompt, fresh] = [exchange.slice(0, starts[0]), rounds.slice(-FRESH_ROUNDS).flat()]
  const needed = tokensIn([...prompt, ...fresh], room)
  const short = old.map((round) => round.map(shorten))
  const sizes = short.map((round) => tokensIn(round))
  const kept = countWithin(sizes, room - Math.min(needed, room * MIN_FRESH_SHARE), (size) => size)
  const spare = room - needed - sum(sizes.slice(0, kept))
  const whole = countWithin(
    old.slice(0, kept),
    spare,
    (round, index) => tokensIn(round, room) - (sizes[index] ?? 0),
  )
  const [keptCount, wholeCount] = [stableCount(kept, old.length), stableCount(whole, old.length)]
  const shown = [...old.slice(0, wholeCount), ...short.slice(wholeCount, keptCount)]
  const missing = old.length - shown.length
  const gap: Turn[] =
    missing > 0
      ? [
          {
            role: 'user',
            text: `[Zod: your first ${plural(missing, 'round')} of tool calls are not shown.]`,
          },
        ]
      : []
  return {
    turns: [...prompt, ...gap, ...shown.reverse().flat(), ...fresh],
    notes: missing > 0 ? [DROPPED] : wholeCount < old.length ? [SHORTENED] : [],
  }
}

/** How many items from the start fit. It stops at the first that does not, and so measures no more. */
function countWithin<T>(
  items: T[],
  room: number,
  sizeOf: (item: T, index: number) => number,
): number {
  let left = room
  const first = items.findIndex((item, index) => (left -= sizeOf(item, index)) < 0)
  return first < 0 ? items.length : first
}

function shorten(turn: Turn): Turn {
  if (turn.role === 'assistant' && turn.reply) {
    const { reply } = turn
    const toolCalls = reply.toolCalls.map(shortenCall)
    const shortened = toolCalls.some((call, index) => call !== reply.toolCalls[index])
    return { ...turn, shortened, reply: { ...reply, toolCalls } }
  }
  if (turn.role !== 'tool' || (turn.text.length <= 2 * SHORTENED_LENGTH && !turn.images))
    return turn
  const mark = ['Shortened.', turn.rest].filter(Boolean).join(' ')
  return { ...turn, images: undefined, text: `${clip(turn.text, SHORTENED_LENGTH)}\n[${mark}]` }
}

/** A call that wrote a file holds all of that file. */
function shortenCall(call: ToolCall): ToolCall {
  const entries = Object.entries(call.arguments)
  const isLong = (value: unknown): value is string =>
    typeof value === 'string' && value.length > 2 * SHORTENED_LENGTH
  if (!entries.some(([, value]) => isLong(value))) return call
  const short = entries.map(([name, value]) => [
    name,
    isLong(value) ? `${clip(value, SHORTENED_LENGTH)} [Shortened.]` : value,
  ])
  return { ...call, arguments: Object.fromEntries(short), exactJson: undefined }
}

export const tokensIn = (turns: Turn[], limit?: number): number =>
  sum([
    ...turns.map(fixedTokens),
    ...turns.flatMap(cuttableTexts).map((text) => estimateTokens(text, limit)),
  ])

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
  if (turn.role === 'tool')
    return (
      TURN_TOKENS + estimateTokens(turn.notice ?? '') + (turn.images?.length ?? 0) * IMAGE_TOKENS
    )
  const files = turn.role === 'user' ? (turn.attachments ?? []) : []
  const {
    toolCalls: calls = [],
    echo,
    reasoning = '',
  } = (turn.role === 'assistant' && turn.reply) || {}
  return sum([
    TURN_TOKENS + estimateTokens(turn.text) + (echo ? estimateTokens(reasoning) : 0),
    ...withPictures(files).map((file) =>
      file.kind === 'image' ? IMAGE_TOKENS : TURN_TOKENS + estimateTokens(file.name),
    ),
    ...calls.map((call) => estimateTokens(call.name + JSON.stringify(call.arguments))),
  ])
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0)
