import { InputError } from './errors'
import { formatBytes } from './format'

export const MAX_TASKS = 10_000
export const MAX_PROMPT_BYTES = 100_000
export const MIN_INTERVAL_MS = 1_000
export const MAX_ATTACHMENT_BYTES = 25_000_000
export const MAX_TASK_FILE_BYTES = 5_000_000
export const MAX_HARNESS_STEPS = 50
export const MAX_TOOL_ROUNDS = 6
/** The most that one model call may write: its text, its reasoning and its tool calls together. */
export const MAX_ANSWER_CHARS = 1_000_000
export const MIN_TIMER_INTERVAL_MS = 60_000
/** A task that calls a model more often than this gets a warning. */
export const FREQUENT_MS = 10 * 60_000

export function promptSizeProblem(prompt: string): InputError | undefined {
  if (new TextEncoder().encode(prompt).length <= MAX_PROMPT_BYTES) return undefined
  return new InputError(
    `The prompt is too long: the limit is ${MAX_PROMPT_BYTES / 1000} kB.`,
    'prompt',
  )
}

export function checkAttachmentSize(name: string, bytes: number): void {
  if (bytes <= MAX_ATTACHMENT_BYTES) return
  throw new InputError(
    `${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(MAX_ATTACHMENT_BYTES)}.`,
  )
}
