// Each device and each invitation is a file, named by the hash of its secret. So no two processes
// rewrite one list, and a revocation cannot be undone by a write that was already under way.
import { createHash, randomBytes } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
} from 'node:fs'
import { join } from 'node:path'
import type { Device, Invitation, Pairing } from '@core/runner/thin-client'
import { MINUTE_MS, systemClock, type Clock } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { newId } from '@core/util/ids'
import { oneLine } from '@core/util/text'
import { replaceFileSync } from '@host/base/atomic-file'

const INVITATION_MS = 10 * MINUTE_MS
const ID_LENGTH = 8

/** The hash of a device's token. */
export type DeviceKey = string

export interface Devices {
  list(): Device[]
  /** An invitation that a device made ends when that device is revoked. */
  invite(url: string, by?: DeviceKey): Invitation
  /** Uses up an invitation, or throws. */
  redeem(code: string): void
  /** Returns the new device's token. */
  add(name: string): string
  /** Looks at the disk each time, since any process can revoke. */
  pairingOf(key: DeviceKey): Pairing
  markSeen(key: DeviceKey): void
  revoke(idOrName: string): Device
}

export const keyOf = (secret: string): DeviceKey =>
  createHash('sha256').update(secret).digest('hex')
export const idOf = (key: DeviceKey): string => key.slice(0, ID_LENGTH)

/** As people type it: in either case, with or without its dashes, and with O for 0 or I for 1. */
const plainCode = (code: string): string =>
  code.toLowerCase().replace(/[\s-]/g, '').replaceAll('o', '0').replace(/[il]/g, '1')

/** Undefined if another process has just removed the file. */
function ifPresent<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

export function openDevices(home: string, clock: Clock = systemClock): Devices {
  type Kind = 'device' | 'revoked' | 'invitation'
  type Invited = { expiresAt: number; by?: DeviceKey }
  const folder = join(home, 'devices')
  const pathOf = (key: string, kind: Kind): string => join(folder, `${key}.${kind}`)
  const keysOf = (kind: Kind): string[] =>
    (ifPresent(() => readdirSync(folder)) ?? []).flatMap((name) =>
      name.endsWith(`.${kind}`) ? name.slice(0, -kind.length - 1) : [],
    )
  const read = <T>(key: string, kind: Kind): T | undefined =>
    ifPresent(() => JSON.parse(readFileSync(pathOf(key, kind), 'utf8')) as T)

  function write(secret: string, kind: Kind, value: object): void {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    replaceFileSync(pathOf(keyOf(secret), kind), JSON.stringify(value))
  }

  function pairingOf(key: DeviceKey): Pairing {
    if (existsSync(pathOf(key, 'device'))) return 'paired'
    return existsSync(pathOf(key, 'revoked')) ? 'revoked' : 'unpaired'
  }

  /** A clock that was set back must not lengthen its life. */
  function isValid(invited: Invited | undefined): boolean {
    const leftMs = (invited?.expiresAt ?? 0) - clock.now()
    const isVouched = invited?.by === undefined || pairingOf(invited.by) === 'paired'
    return leftMs > 0 && leftMs <= INVITATION_MS + MINUTE_MS && isVouched
  }

  function list(): Device[] {
    const devices = keysOf('device').flatMap((key) => {
      const saved = read<Pick<Device, 'name' | 'pairedAt'>>(key, 'device')
      const stat = statSync(pathOf(key, 'device'), { throwIfNoEntry: false })
      return saved && stat ? { id: idOf(key), ...saved, lastSeenAt: stat.mtime.getTime() } : []
    })
    return devices.sort((a, b) => a.pairedAt - b.pairedAt)
  }

  return {
    list,
    pairingOf,
    invite(url, by) {
      for (const key of keysOf('invitation'))
        if (!isValid(read(key, 'invitation'))) rmSync(pathOf(key, 'invitation'), { force: true })
      const secret = newId()
      const expiresAt = clock.now() + INVITATION_MS
      write(secret, 'invitation', { expiresAt, by } satisfies Invited)
      const code = secret.toUpperCase().replace(/.{4}(?=.)/g, '$&-')
      // A fragment reaches neither a proxy's log nor the server of a link preview.
      return { url: `${url}/#pair=${code}`, code, expiresAt }
    },
    redeem(code) {
      const key = keyOf(plainCode(code))
      // Of two processes, only one can remove the file.
      const take = (): true => (unlinkSync(pathOf(key, 'invitation')), true)
      if (isValid(read(key, 'invitation')) && ifPresent(take)) return
      throw new InputError('That code is wrong, used or expired. Run `zod pair` for a new one.')
    },
    add(name) {
      const token = randomBytes(32).toString('base64url')
      write(token, 'device', { name: oneLine(name, 60) || 'Unnamed', pairedAt: clock.now() })
      return token
    },
    markSeen(key) {
      const now = new Date(clock.now())
      ifPresent(() => utimesSync(pathOf(key, 'device'), now, now))
    },
    revoke(idOrName) {
      const wanted = idOrName.trim().toLowerCase()
      const [device, other] = list().filter(
        ({ id, name }) => id === wanted || name.toLowerCase() === wanted,
      )
      if (!device) throw new InputError(`No paired device has the id or the name "${idOrName}".`)
      if (other) throw new InputError(`Several devices are called "${idOrName}". Give the id.`)
      // The file stays, so that the device is told to delete its data when it next asks.
      for (const key of keysOf('device').filter((each) => idOf(each) === device.id))
        ifPresent(() => renameSync(pathOf(key, 'device'), pathOf(key, 'revoked')))
      return device
    },
  }
}
