import { InputError } from './errors'
import { formatBytes } from './format'

export const MAX_TASKS = 10_000
export const MAX_PROMPT_BYTES = 100_000
export const MIN_INTERVAL_MS = 1_000
export const MAX_ATTACHMENT_BYTES = 25_000_000
export const MAX_TASK_FILE_BYTES = 5_000_000
export const MAX_HARNESS_STEPS = 50
/** Also the limit on a run's typed input. */
export const MAX_WEBHOOK_BYTES = 1_000_000
export const DEFAULT_EVENTS_PER_MINUTE = 1_000
export const DEFAULT_QUEUED_EVENTS = 1_000
export const DEFAULT_ROUNDS = 6
export const MAX_ROUNDS = 200
/** The most that one model call may write: its text, its reasoning and its tool calls together. */
export const MAX_ANSWER_CHARS = 1_000_000
/** How many of a task's last runs a comparison replays. */
export const DEFAULT_COMPARED = 5
export const MAX_COMPARED = 20
export const MIN_TIMER_INTERVAL_MS = 60_000
/** A task that calls a model more often than this gets a warning. */
export const FREQUENT_MS = 10 * 60_000

export function promptSizeProblem(prompt: string, field = 'prompt'): InputError | undefined {
  if (new TextEncoder().encode(prompt).length <= MAX_PROMPT_BYTES) return undefined
  return new InputError(
    `The ${field} ${field === 'prompt' ? 'is' : 'are'} too long: the limit is ${MAX_PROMPT_BYTES / 1000} kB.`,
    field,
  )
}

export function roundsProblem(rounds = DEFAULT_ROUNDS): InputError | undefined {
  if (Number.isInteger(rounds) && rounds >= 1 && rounds <= MAX_ROUNDS) return undefined
  return new InputError(`Rounds must be a whole number from 1 to ${MAX_ROUNDS}.`, 'rounds')
}

/** The limits that a task and a chat message share. */
export function inputProblems(
  prompt: string,
  { instructions = '', rounds }: { instructions?: string; rounds?: number },
): InputError[] {
  return [
    promptSizeProblem(prompt),
    promptSizeProblem(instructions, 'instructions'),
    roundsProblem(rounds),
  ].filter((problem) => problem !== undefined)
}

export function checkAttachmentSize(name: string, bytes: number): void {
  if (bytes <= MAX_ATTACHMENT_BYTES) return
  throw new InputError(
    `${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(MAX_ATTACHMENT_BYTES)}.`,
  )
}
