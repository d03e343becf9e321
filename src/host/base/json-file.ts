import { mkdirSync, readFileSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { z } from 'zod'
import { InputError } from '@core/util/errors'
import { replaceFileSync } from './atomic-file'

export interface JsonFile<T> {
  /** The same object for as long as the file is unchanged. */
  read(): T
  update(change: (value: T) => void): void
}

/** A small file that other processes of the profile may change too. A read costs one `stat`. */
export function jsonFile<T>(path: string, shape: z.ZodType<T>): JsonFile<T> {
  let cached: { stamp: string; value: T } | undefined

  function parse(text: string): T {
    try {
      return shape.parse(JSON.parse(text))
    } catch {
      throw new InputError(`${path} is damaged. Fix it or delete it.`)
    }
  }

  function read(): T {
    const stat = statSync(path, { throwIfNoEntry: false })
    const stamp = stat ? `${stat.ino} ${stat.mtimeMs} ${stat.size}` : ''
    if (cached?.stamp !== stamp)
      cached = { stamp, value: parse(stat ? readFileSync(path, 'utf8') : '{}') }
    return cached.value
  }

  function update(change: (value: T) => void): void {
    const value = structuredClone(read())
    change(value)
    const text = JSON.stringify(value, null, 2)
    if (text === JSON.stringify(read(), null, 2)) return
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    replaceFileSync(path, text)
    cached = undefined
  }

  return { read, update }
}
