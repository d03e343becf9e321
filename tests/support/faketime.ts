import { existsSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const LIBRARY = ['x86_64', 'aarch64']
  .map((cpu) => `/usr/lib/${cpu}-linux-gnu/faketime/libfaketimeMT.so.1`)
  .find(existsSync)

export const lacksFaketime = [!LIBRARY, "it needs Debian's faketime package"] as const

/** A wall clock for real processes. As in a real sleep, their timers do not move with it. */
export function movableClock(folder: string) {
  const file = join(folder, 'faketime')
  let offsetMs = 0
  function move(ms: number) {
    offsetMs += ms
    writeFileSync(`${file}.new`, `${offsetMs < 0 ? '' : '+'}${offsetMs / 1_000}`)
    renameSync(`${file}.new`, file)
  }
  move(0)
  return {
    env: {
      LD_PRELOAD: LIBRARY ?? '',
      FAKETIME_TIMESTAMP_FILE: file,
      FAKETIME_CACHE_DURATION: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
      FAKETIME_FORCE_MONOTONIC_FIX: '0',
      NO_FAKE_STAT: '1',
    },
    now: () => Date.now() + offsetMs,
    move,
    /** Freezes the processes, moves the clock and lets them go on. */
    async sleep(pids: number[], ms: number) {
      for (const pid of pids) process.kill(pid, 'SIGSTOP')
      move(ms)
      // By then each process's copy of the file has expired.
      await new Promise((resolve) => setTimeout(resolve, 2_100))
      for (const pid of pids) process.kill(pid, 'SIGCONT')
    },
  }
}
