import type { JsonObject } from '../util/json'
import type { Delta } from './port'
import { splitThinkTags } from './think-tags'
import { estimateTokens } from './tokens'

/** A tool call as it arrives, piece by piece. */
export interface RawCall {
  id: string
  name: string
  json: string
  echo?: JsonObject
}

/** The input includes what was read from the cache and written to it. */
export interface ReportedUsage {
  inputTokens?: number | null
  outputTokens?: number | null
  cachedTokens?: number | null
  cacheWriteTokens?: number | null
  costUsd?: number | null
}

/** What a model has sent so far, in any protocol. */
export interface Answer {
  text: string
  reasoning: string
  calls: RawCall[]
  /** Why the model stopped. Absent until it has. */
  stop?: 'end' | 'length' | 'filter'
  /** Zod hung up, because the model wrote past its allowance or past the size limit. */
  cutAt?: 'allowance' | 'size'
  /** The text and reasoning as they came, with the tags and blanks that are not kept. */
  streamed: string
  /** The length of an event that had not ended when the stream did. */
  unreadChars?: number
  refused?: boolean
  usage?: ReportedUsage
  /** Signed or encrypted reasoning, which must go back with the results of the calls. */
  echo?: JsonObject
}

/** A decoder adds text through the methods, which stream it, and sets the other fields itself. */
export interface AnswerBuilder extends Answer {
  addText(text: string): void
  addReasoning(text: string): void
  /** Releases text that was held back because it could have been the start of a tag. */
  flush(): void
}

export function createAnswer(onDelta: (delta: Delta) => void): AnswerBuilder {
  function add(type: 'text' | 'reasoning', text: string): void {
    answer[type] += text
    if (text) onDelta({ type, text })
  }

  const tags = splitThinkTags({
    add,
    hasReasoning: () => answer.reasoning !== '',
    moveTextToReasoning() {
      const thought = answer.reasoning + answer.text
      answer.text = answer.reasoning = ''
      onDelta({ type: 'restart' })
      add('reasoning', thought)
    },
  })
  const answer: AnswerBuilder = {
    text: '',
    reasoning: '',
    calls: [],
    streamed: '',
    addText(text) {
      answer.streamed += text
      tags.push(text)
    },
    addReasoning(text) {
      answer.streamed += text
      add('reasoning', text)
    },
    flush: tags.end,
  }
  return answer
}

const CHARS_PER_TOKEN = 4

export const writtenText = ({ streamed, calls }: Answer): string =>
  streamed + calls.map(({ name, json }) => name + json).join('')

/** An estimate of the output so far. */
export function writtenTokens(answer: Answer): number {
  const unread = Math.floor((answer.unreadChars ?? 0) / CHARS_PER_TOKEN)
  return estimateTokens(writtenText(answer)) + unread
}
