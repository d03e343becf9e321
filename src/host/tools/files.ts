import type { Stats } from 'node:fs'
import { lstat, readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import type { Access } from '@core/api/types'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { createJobPool, type JobPool } from '../base/job-pool'
import type * as Jobs from './files.jobs'
import { resolveLinks, type Folders } from './folders'
import { defineTool, type Tool } from './tool'

const WALK_LIMIT_MS = 30_000

export type FileJobs = JobPool<typeof Jobs>

export function createFileJobs(context: HostContext): FileJobs {
  const pool = createJobPool<typeof Jobs>(context, { module: 'files', processes: 2, memoryMb: 500 })
  context.onClose(pool.close)
  return pool
}

/** What the tools that work in folders have in common. */
export const inFolders = (folders: Folders): Required<Pick<Tool, 'brief' | 'isUsable'>> => ({
  isUsable: async (access) => (await folders.openTo(access)).length > 0,
  async brief(access) {
    const open = await folders.openTo(access)
    if (open.length === 0) return undefined
    return open.length === 1
      ? `Your folder is ${open[0]}, and relative paths start there.`
      : `Your folders are ${open.join(', ')}. Relative paths start in the first.`
  },
})

/** The tools that find files. */
export function findTools(home: string, folders: Folders, jobs: FileJobs): Tool[] {
  const { brief, isUsable } = inFolders(folders)

  /** With no path, it covers all of the run's folders. */
  async function walkOf(
    { path, pattern }: { path?: string; pattern?: string },
    access: Access,
  ): Promise<Jobs.Walk> {
    const root = await folders.admit(path ?? '', access)
    const found = await statOf(root)
    if (!found.isDirectory() && !found.isFile())
      throw new InputError(`${root} is not a plain file.`)
    const open = await folders.openTo(access)
    const closed = await resolveLinks(home)
    return { roots: path ? [root] : open, base: open[0] ?? root, closed, pattern }
  }

  const list = defineTool({
    name: 'list_files',
    description: 'List a folder, newest first. With no path, the allowed folders.',
    effect: 'read',
    input: {
      path: z.string().optional(),
      pattern: z.string().optional().describe('Find files at any depth, as *.md or src/**'),
    },
    brief,
    async run({ path, pattern }, access, signal) {
      const job = { what: 'Listing the files', timeLimitMs: WALK_LIMIT_MS, signal }
      if (pattern) return jobs.run('findFiles', [await walkOf({ path, pattern }, access)], job)
      const open = await folders.openTo(access)
      if (!path && open.length > 1) return `Allowed folders:\n${open.join('\n')}`
      return listFolder(await folders.admit(path ?? '', access))
    },
  })

  const search = defineTool({
    name: 'search_files',
    description: 'Find lines in text files, ignoring case.',
    effect: 'read',
    input: {
      query: z.string(),
      path: z.string().optional(),
      pattern: z.string().optional().describe('File names, as *.ts'),
      regex: z.boolean().optional(),
    },
    ...{ brief, isUsable },
    async run({ query, regex, ...where }, access, signal) {
      const job = { what: 'Searching the files', timeLimitMs: WALK_LIMIT_MS, signal }
      return jobs.run('searchFiles', [await walkOf(where, access), query, !!regex], job)
    },
  })
  return [list, search]
}

export async function listFolder(path: string): Promise<string> {
  if (!(await statOf(path)).isDirectory())
    throw new InputError(`${path} is not a folder. Use read_file.`)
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
    throw error.code === 'ENOENT'
      ? new InputError(`${path} does not exist. Use list_files to see what does.`)
      : error
  })
}
