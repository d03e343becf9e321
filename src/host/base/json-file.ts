import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import type { z } from 'zod'
import { InputError } from '@core/util/errors'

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
    const draft = `${path}.${process.pid}`
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(draft, text, { mode: 0o600, flush: true })
    renameSync(draft, path)
    cached = undefined
  }

  return { read, update }
}
