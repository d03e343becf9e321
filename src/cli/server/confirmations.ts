// A service has no terminal, so the daemon leaves each question in a file for `zod confirm`.
// A page cannot write in the profile, so it cannot answer.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Confirmation } from '@core/runner/thin-client'
import { MINUTE_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { newId } from '@core/util/ids'
import { replaceFileSync } from '@host/base/atomic-file'
import { readLine } from '@host/base/paths'

const WAIT_MS = 10 * MINUTE_MS
const POLL_MS = 200
const MOST_PENDING = 10

const folderOf = (home: string): string => join(home, 'run', 'confirm')
const pathOf = (home: string, code: string, state: 'asked' | 'allowed'): string =>
  join(folderOf(home), `${code}.${state}`)

export function pendingConfirmations(home: string): Confirmation[] {
  const names = existsSync(folderOf(home)) ? readdirSync(folderOf(home)) : []
  return names.flatMap((name) => {
    const text = name.endsWith('.asked') && readLine(join(folderOf(home), name))
    return text ? (JSON.parse(text) as Confirmation) : []
  })
}

/** Only for a code that `pendingConfirmations` gave. */
export function answerConfirmation(home: string, code: string, isAllowed: boolean): void {
  const asked = pathOf(home, code, 'asked')
  if (!existsSync(asked)) throw new InputError('That request has expired, or was cancelled.')
  if (isAllowed) renameSync(asked, pathOf(home, code, 'allowed'))
  else rmSync(asked, { force: true })
}

export interface Confirmations {
  /** False if it is declined, or not answered in time. */
  confirm(question: string, detail: string, signal?: AbortSignal): Promise<boolean>
  pending(): Confirmation[]
  decline(code: string): void
  close(): void
}

export function createConfirmations(
  home: string,
  onChange: (added?: Confirmation) => void,
): Confirmations {
  const open = new Map<string, Confirmation>()
  const close = (): void => rmSync(folderOf(home), { recursive: true, force: true })

  async function waitFor(code: string, signal?: AbortSignal): Promise<boolean> {
    const endsAt = performance.now() + WAIT_MS
    while (
      existsSync(pathOf(home, code, 'asked')) &&
      performance.now() < endsAt &&
      !signal?.aborted
    )
      await sleep(POLL_MS, undefined, { ref: false })
    rmSync(pathOf(home, code, 'asked'), { force: true })
    const isAllowed = existsSync(pathOf(home, code, 'allowed'))
    rmSync(pathOf(home, code, 'allowed'), { force: true })
    return isAllowed
  }

  // Nobody waits for what a daemon asked before it crashed.
  close()
  return {
    close,
    pending: () => [...open.values()],
    decline: (code) =>
      void (open.has(code) && rmSync(pathOf(home, code, 'asked'), { force: true })),
    async confirm(question, detail, signal) {
      // One answer must not count twice: the same words may stand for another device's passphrase.
      const same = [...open.values()].find((q) => q.question === question && q.detail === detail)
      if (same) throw new InputError(`The same request already waits for: zod confirm ${same.code}`)
      if (open.size >= MOST_PENDING)
        throw new InputError(`${MOST_PENDING} requests already wait for \`zod confirm\`.`)
      const asked = { code: newId().slice(0, 6), question, detail }
      mkdirSync(folderOf(home), { recursive: true, mode: 0o700 })
      replaceFileSync(pathOf(home, asked.code, 'asked'), JSON.stringify(asked))
      open.set(asked.code, asked)
      onChange(asked)
      return waitFor(asked.code, signal).finally(() => {
        open.delete(asked.code)
        onChange()
      })
    },
  }
}
