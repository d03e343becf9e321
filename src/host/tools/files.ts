import type { Stats } from 'node:fs'
import { lstat, mkdir, readdir, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { createMutex } from '@core/util/mutex'
import { fileErrorCause, writeUserFile } from '../base/atomic-file'
import type { Folders } from './folders'
import { defineTool, type Tool } from './tool'

export function fileTools(folders: Folders): Tool[] {
  const list = defineTool({
    name: 'list_files',
    description: 'List a folder, newest first. With no path, the allowed folders.',
    effect: 'read',
    input: { path: z.string().optional() },
    async run({ path }, access) {
      const open = await folders.openTo(access)
      if (!path && open.length > 1) return `Allowed folders:\n${open.join('\n')}`
      return listFolder(await folders.admit(path ?? '', access))
    },
  })
  // Undoing a failed append must not take another run's line with it.
  const mutex = createMutex()
  const write = defineTool({
    name: 'write_file',
    description: 'Write or append to a text file.',
    effect: 'act',
    input: { path: z.string(), content: z.string(), append: z.boolean().optional() },
    async run({ path: given, content, append }, access) {
      const path = await folders.admit(given, access)
      const existing = await stat(path).catch(() => undefined)
      if (existing && !existing.isFile()) throw new InputError(`${path} is not a plain file.`)
      await mkdir(dirname(path), { recursive: true })
      await mutex(() => writeUserFile(path, content, !!append)).catch((error) => {
        const cause = fileErrorCause(error)
        throw cause ? new InputError(`Cannot write ${path}: ${cause}. Nothing was changed.`) : error
      })
      return `${append ? 'Appended' : 'Wrote'} ${Buffer.byteLength(content)} bytes to ${path}.`
    },
  })
  return [list, write]
}

export async function listFolder(path: string): Promise<string> {
  if (!(await statOf(path)).isDirectory()) throw new InputError(`${path} is not a folder.`)
  const entries: { name: string; stats: Stats }[] = []
  for (const name of (await readdir(path)).sort()) {
    const stats = await lstat(join(path, name)).catch(() => undefined)
    if (stats) entries.push({ name, stats })
  }
  entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)
  const lines = entries.map(({ name, stats }) => {
    const kind = stats.isDirectory()
      ? 'folder'
      : stats.isSymbolicLink()
        ? 'link'
        : `${stats.size} bytes`
    return `${name}\t${kind}\t${stats.mtime.toISOString()}`
  })
  return `${path}\n${lines.join('\n') || 'The folder is empty.'}`
}

export function statOf(path: string): Promise<Stats> {
  return stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new InputError(`${path} does not exist.`) : error
  })
}
