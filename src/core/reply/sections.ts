import {
  continuesList,
  readMarker,
  ruleOf,
  splitAtCloser,
  withoutHalfMarker,
  type CardKind,
  type Marker,
} from './markers'

export interface Section {
  kind: CardKind | 'text'
  argument: string
  body: string
}

interface State extends Section {
  /** The body holds more than white space. */
  filled: boolean
  /** Far enough into a list for prose to end it. A confirmation's plan comes before its list. */
  listing: boolean
  afterBlank: boolean
  /** `wraps` means that the fence is the whole of a `[code]` or `[html]` body. */
  fence: { run: string; wraps: boolean } | null
  /** The latest card, whose closing tag may come after the card has ended by itself. */
  latest: CardKind | null
}

export interface ReplyParser {
  push(chunk: string): void
  /** Everything so far. A finished section is the same object each time. */
  sections(streaming: boolean): Section[]
}

const FENCE = /^(`{3,}|~{3,})/

/** Each line is read once, when it is complete, so the cutting of chunks cannot matter. */
export function createReplyParser(): ReplyParser {
  const finished: Section[] = []
  const state = blankState(null)
  let partial = ''

  return {
    push(chunk) {
      let start = 0
      for (let end; (end = chunk.indexOf('\n', start) + 1) > 0; start = end) {
        readLine(state, partial + chunk.slice(start, end), finished)
        partial = ''
      }
      partial += chunk.slice(start)
    },
    sections(streaming) {
      const trial = { ...state }
      const all = [...finished]
      const holdBack = streaming && !state.fence
      const line = holdBack
        ? withoutHalfMarker(partial, readMarker(partial)?.kind ?? state.kind)
        : partial
      readLine(trial, line, all)
      // A reply with no marker stays whole, even when it is only white space.
      trial.filled ||= trial.latest === null && trial.body !== ''
      finish(trial, all)
      return all
    },
  }
}

export function parseReply(text: string): Section[] {
  const parser = createReplyParser()
  parser.push(text)
  return parser.sections(false)
}

function blankState(latest: CardKind | null): State {
  const flags = { filled: false, listing: false, afterBlank: false }
  return { kind: 'text', argument: '', body: '', fence: null, latest, ...flags }
}

function finish(state: State, out: Section[]): void {
  const { kind, argument, body } = state
  if (kind !== 'text' || state.filled) out.push({ kind, argument, body })
  Object.assign(state, blankState(state.latest))
}

function readLine(state: State, line: string, out: Section[]): void {
  // What follows a closing tag is read as a line of its own.
  for (let rest = line; rest !== '';) rest = readPiece(state, rest, out)
}

function readPiece(state: State, line: string, out: Section[]): string {
  const raw = ruleOf(state.kind).reach === 'raw'
  if (state.fence) {
    // In unfenced code, a row of tildes need not be a fence, so it must not hide the closing tag.
    const rest = raw && !state.fence.wraps ? close(state, line, out) : null
    return rest ?? readFenced(state, line, out)
  }

  const marker = readMarker(line)
  if (marker && (!raw || marker.rest.trim() === '')) return open(state, marker, out)

  const endsList = state.listing && state.afterBlank && line.trim() !== ''
  if (endsList && !line.startsWith('[/') && !continuesList(state.kind, line)) finish(state, out)
  return close(state, line, out) ?? append(state, line)
}

function open(state: State, { kind, argument, rest }: Marker, out: Section[]): string {
  finish(state, out)
  Object.assign(state, { kind, latest: kind })
  const { reach, takesArgument } = ruleOf(kind)
  if (takesArgument) state.argument = argument
  else if (argument) append(state, `${argument}\n`)

  const line = rest.trimStart()
  const afterCloser = close(state, line, out)
  if (afterCloser !== null) return afterCloser
  append(state, line)
  if (reach === 'line') finish(state, out)
  return ''
}

/** Ends the section if the line has its closing tag, and returns what follows the tag. */
function close(state: State, line: string, out: Section[]): string | null {
  const parts = state.latest && splitAtCloser(line, state.latest)
  if (!parts) return null
  const [before, after] = parts
  const leads = before.trim() === ''
  const rest = after.trimStart()
  if (state.kind === 'code' && !leads && rest !== '') return null
  append(state, before)
  if (state.kind === 'text') return leads ? rest : append(state, after)
  finish(state, out)
  return rest
}

function append(state: State, line: string): '' {
  const text = line.trim()
  const { reach } = ruleOf(state.kind)
  const run = FENCE.exec(text)?.[0]
  if (run && !(run.startsWith('`') && text.includes('`', run.length))) {
    state.fence = { run, wraps: reach === 'raw' && !state.filled }
  }
  state.body += line
  state.afterBlank = text === ''
  state.filled ||= text !== ''
  if (reach === 'list' && text !== '') {
    state.listing ||= state.kind !== 'confirmation' || continuesList(state.kind, line)
  }
  return ''
}

function readFenced(state: State, line: string, out: Section[]): '' {
  const text = line.trim()
  const { run = '', wraps } = state.fence ?? {}
  state.body += line
  if (text.startsWith(run) && FENCE.exec(text)?.[0] === text) {
    state.fence = null
    if (wraps) finish(state, out)
  }
  return ''
}
