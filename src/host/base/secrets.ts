import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { InputError } from '@core/util/errors'
import { replaceFile } from './atomic-file'
import type { HostOptions, Secrets } from './context'

type Stored = { plain: string } | { encrypted: string }

/** The secret exists, but this process has no keyring that opens it. */
export class LockedSecretError extends InputError {}

/**
 * Each secret is a user-only file that is replaced whole, so the app, a daemon and a command can
 * share them with no lock and never undo each other's writes.
 */
export function createSecrets({ home, cipher }: Pick<HostOptions, 'home' | 'cipher'>): Secrets {
  const folder = join(home, 'secrets')
  const fileOf = (name: string): string =>
    join(folder, createHash('sha256').update(name).digest('hex').slice(0, 32))
  const has = (name: string): boolean => existsSync(fileOf(name))

  async function open(stored: Stored): Promise<string> {
    if ('plain' in stored) return stored.plain
    if (!cipher) {
      throw new LockedSecretError(
        'This secret is in the system keyring, which only the desktop app can read.',
      )
    }
    return cipher.decrypt(Buffer.from(stored.encrypted, 'base64')).catch(() => {
      throw new LockedSecretError(
        'The system keyring could not open this secret. Unlock the keyring, or enter it again.',
      )
    })
  }

  async function seal(value: string): Promise<Stored> {
    if (!cipher || cipher.isPublic) return { plain: value }
    return { encrypted: Buffer.from(await cipher.encrypt(value)).toString('base64') }
  }

  return {
    storage: cipher && !cipher.isPublic ? 'keyring' : 'file',
    has,
    async get(name) {
      if (!has(name)) return undefined
      return open(JSON.parse(readFileSync(fileOf(name), 'utf8')) as Stored)
    },
    async set(name, value) {
      if (value === null) return rm(fileOf(name), { force: true })
      await mkdir(folder, { recursive: true, mode: 0o700 })
      await replaceFile(fileOf(name), JSON.stringify(await seal(value)), 0o600)
    },
  }
}
