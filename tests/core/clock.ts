import type { Clock } from '@core/util/clock'

/** Timers count elapsed time, as real ones do, so `jump` moves the wall clock and leaves them be. */
export function fakeClock(start = Date.UTC(2030, 0, 7, 8)) {
  let elapsedMs = 0
  let offsetMs = start
  const timers = new Set<{ at: number; callback: () => void }>()
  const clock: Clock = {
    now: () => offsetMs + elapsedMs,
    after(delayMs, callback) {
      const timer = { at: elapsedMs + Math.max(0, delayMs), callback }
      timers.add(timer)
      return () => void timers.delete(timer)
    },
  }
  return {
    ...clock,
    jump: (ms: number) => void (offsetMs += ms),
    /** Fires the timers in order, letting `settle` finish what each one began. */
    async advance(ms: number, settle: () => Promise<void>) {
      const end = elapsedMs + ms
      for (;;) {
        await settle()
        const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at)
        if (!next) break
        timers.delete(next)
        elapsedMs = next.at
        next.callback()
      }
      elapsedMs = end
    },
  }
}
