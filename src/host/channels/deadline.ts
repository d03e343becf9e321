export interface Deadline {
  signal: AbortSignal
  /** Starts the time again. */
  extend(): void
  release(): void
}

/** On Node 20, `AbortSignal.any` can lose a timeout to the garbage collector, and leaks on `stopped`. */
export function deadline(limitMs: number, stopped?: AbortSignal): Deadline {
  const controller = new AbortController()
  const stop = (): void => controller.abort(stopped?.reason)
  const timer = setTimeout(() => controller.abort(new DOMException('', 'TimeoutError')), limitMs)
  if (stopped?.aborted) stop()
  stopped?.addEventListener('abort', stop)
  return {
    signal: controller.signal,
    extend: () => void timer.refresh(),
    release() {
      clearTimeout(timer)
      stopped?.removeEventListener('abort', stop)
    },
  }
}
