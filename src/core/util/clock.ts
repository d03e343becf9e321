export const SECOND_MS = 1_000
export const MINUTE_MS = 60 * SECOND_MS
export const HOUR_MS = 60 * MINUTE_MS
export const DAY_MS = 24 * HOUR_MS

/** A stored time must be further ahead than this to show that the clock was set back. */
export const CLOCK_SLACK_MS = 1_000

export interface Clock {
  /** Wall time in epoch ms. It can jump either way. */
  now(): number
  /** Returns a function that cancels the timer. */
  after(delayMs: number, callback: () => void): () => void
}

// A longer delay overflows setTimeout, which then fires at once.
const LONGEST_DELAY_MS = 2 ** 31 - 1

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(0, delayMs), LONGEST_DELAY_MS))
    return () => clearTimeout(timer)
  },
}

export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const abort = (): void => {
      cancel()
      reject(signal?.reason)
    }
    const cancel = clock.after(delayMs, () => {
      signal?.removeEventListener('abort', abort)
      resolve()
    })
    signal?.addEventListener('abort', abort, { once: true })
  })
}

/** Whether `at` was met by a jump of the clock or after a sleep, and not by a runner that was watching. */
export const wasMissed = (at: number, now: number): boolean => now - at > MINUTE_MS
