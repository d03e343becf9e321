import { open, readFile, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { buffer as readAll } from 'node:stream/consumers'
import { InputError, messageOf } from '@core/util/errors'
import { blobFile, CHUNK_BYTES, type ImportFile } from '@core/transfer/import-file'
import type { TaskSpec } from '@core/transfer/task-options'
import { fileErrorCause } from '@host/base/atomic-file'
import { expandTilde } from '@host/base/paths'

/** Makes paths absolute, because the task will run from another folder. */
export function withFullPaths(spec: TaskSpec, from: string): TaskSpec {
  const { folder, 'watch-path': watched, 'on-file': inbox } = spec
  return {
    ...spec,
    ...(folder && { folder: folder.map((path) => fullPath(path, from)) }),
    ...(inbox !== undefined && { 'on-file': fullPath(inbox, from) }),
    ...(watched && { 'watch-path': fullPath(watched, from) }),
  }
}

export function fullPath(path: string, from: string): string {
  // An unset shell variable must not open the current folder.
  if (!path.trim()) throw new InputError('A path is empty.')
  return resolve(from, expandTilde(path))
}

export function fileProblem(doing: string, error: unknown): InputError {
  const cause = fileErrorCause(error) ?? messageOf(error)
  return new InputError(`Cannot ${doing}: ${cause}.`)
}

/** `checkSize` can refuse a file before it is read. */
export async function readBytes(
  path: string,
  checkSize: (bytes: number) => void,
): Promise<Buffer<ArrayBuffer>> {
  const refuse = (error: unknown): never => {
    throw fileProblem(`read ${path}`, error)
  }
  checkSize((await stat(path).catch(refuse)).size)
  return readFile(path).catch(refuse)
}

export async function readText(path: string, checkSize: (bytes: number) => void): Promise<string> {
  const { decodeText } = await import('@host/readers/text')
  return decodeText(await readBytes(path, checkSize), path)
}

/** `-` is standard input. */
export async function importFileAt(path: string): Promise<ImportFile> {
  if (path === '-') return blobFile(new Blob([await readAll(process.stdin)]))
  const refuse = (error: unknown): never => {
    throw fileProblem(`read ${path}`, error)
  }
  const first = await stat(path).catch(refuse)
  // A pipe can be read only once.
  if (!first.isFile()) return blobFile(new Blob([await readFile(path).catch(refuse)]))
  return {
    bytes: first.size,
    async *read() {
      const file = await open(path).catch(refuse)
      try {
        for (;;) {
          const { buffer, bytesRead } = await file.read(Buffer.alloc(CHUNK_BYTES)).catch(refuse)
          // What is saved must be what was checked and agreed to.
          const { ino, size, mtimeMs } = await file.stat()
          if (ino !== first.ino || size !== first.size || mtimeMs !== first.mtimeMs)
            throw new InputError('The file changed while it was being imported.')
          if (bytesRead === 0) return
          yield buffer.subarray(0, bytesRead)
        }
      } finally {
        await file.close()
      }
    },
  }
}
