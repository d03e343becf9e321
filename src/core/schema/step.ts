import type { JsonObject } from '../util/json'
import type { ModelRef, ProtocolId, Usage } from './provider'
import type { Ask, Decision, ReplyFlag } from './run'
import type { Attachment } from './session'
import type { Grant, ToolCall, ToolResult } from './tool'

export interface ModelReply {
  text: string
  reasoning: string
  toolCalls: ToolCall[]
  usage: Usage
  /** Who really answered, which may be the fallback. */
  model: ModelRef
  /** Absent means `chat`. */
  protocol?: ProtocolId
  demo: boolean
  /** For the user: the answer was cut short, tools were dropped, the fallback answered. */
  notes: string[]
  /** The notes say what exactly was lost. */
  flags?: ReplyFlag[]
  /** It reached its length limit. */
  cutShort?: boolean
  /** Provider data that goes back with this message within the turn, to the same model and protocol only. */
  echo?: JsonObject
}

interface StepBase {
  /** `RUN/KEY`. */
  id: string
  runId: string
  /** Its place in the run: `SCOPE/ROUND` for a model call, `SCOPE/ROUND/N` for its tool calls. */
  key: string
  /** The harness step that it belongs to; `main` without a harness; `@watch` for a watch's check. */
  scope: string
  round: number
  startedAt: number
}

export type ModelStep = StepBase & { type: 'model'; reply: ModelReply; tookMs: number }

export type ToolStep = StepBase & { type: 'tool'; call: ToolCall; label: string } & (
    | { state: 'asked'; ask: Ask; allowed: Grant[] }
    | { state: 'decided'; ask: Ask; decision: Decision; allowed: Grant[] }
    | { state: 'intended'; attemptKey: string }
    | { state: 'finished'; result: ToolResult; tookMs: number; neededGrant?: Grant }
  )

/** How far a harness step has come. Its key is the step's name. */
export type StageStep = StepBase & { type: 'stage' } & (
    | { state: 'started' }
    | { state: 'decided'; decision: Decision }
    | { state: 'done' | 'failed' | 'skipped'; output: string; tookMs: number }
  )

/** What a watch saw, kept so that a resumed run reports the same change. */
export type WatchStep = StepBase & {
  type: 'watch'
  text: string
  /** What the model is given. */
  shown?: Attachment
  tookMs: number
}

export type Step = ModelStep | ToolStep | StageStep | WatchStep
