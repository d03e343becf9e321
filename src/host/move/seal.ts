import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto'
import { MIN_PASSPHRASE_LENGTH, type Sealed } from '@core/api/move'
import { InputError } from '@core/util/errors'

/** It stands for the algorithms and their costs, so that a file cannot choose them. */
const VERSION = 1
/** 32 MB, which a small server can spare, worked through three times. */
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 1024 * 1024 }
const CIPHER = 'aes-256-gcm'
const TAG_BYTES = 16

/** Systems compose accents differently, and a file or a paste adds spaces and a line end. */
const normalised = (passphrase: string): string => passphrase.normalize('NFKC').trim()

function keyOf(passphrase: string, salt: Buffer): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    scrypt(normalised(passphrase), salt, 32, SCRYPT, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  )
}

export function checkPassphrase(passphrase: string): void {
  if ([...normalised(passphrase)].length < MIN_PASSPHRASE_LENGTH)
    throw new InputError(
      `The passphrase needs at least ${MIN_PASSPHRASE_LENGTH} characters. A few unrelated words make a good one.`,
    )
}

export async function seal(text: string, contents: string[], passphrase: string): Promise<Sealed> {
  const [salt, iv] = [randomBytes(16), randomBytes(12)]
  const cipher = createCipheriv(CIPHER, await keyOf(passphrase, salt), iv)
  cipher.setAAD(Buffer.from(JSON.stringify(contents)))
  const data = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()])
  return {
    version: VERSION,
    contents,
    salt: salt.toString('base64'),
    iv: iv.toString('base64'),
    data: data.toString('base64'),
  }
}

export async function unseal(sealed: Sealed, passphrase: string): Promise<string> {
  if (sealed.version !== VERSION)
    throw new InputError('The secrets in this export are from a newer Zod. Update Zod first.')
  const key = await keyOf(passphrase, Buffer.from(sealed.salt, 'base64'))
  const data = Buffer.from(sealed.data, 'base64')
  try {
    const iv = Buffer.from(sealed.iv, 'base64')
    const decipher = createDecipheriv(CIPHER, key, iv, { authTagLength: TAG_BYTES })
    decipher.setAAD(Buffer.from(JSON.stringify(sealed.contents)))
    decipher.setAuthTag(data.subarray(-TAG_BYTES))
    const text = decipher.update(data.subarray(0, -TAG_BYTES))
    return Buffer.concat([text, decipher.final()]).toString()
  } catch {
    throw new InputError('The passphrase is wrong, or the file is damaged.')
  }
}
