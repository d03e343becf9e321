import { createReadStream } from 'node:fs'
import { lstat, readFile, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { z } from 'zod'
import type { Access, HostCall, Review } from '@core/api/types'
import type { Grant } from '@core/schema'
import { InputError, messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { fileErrorCause, moveUserFile, writeUserFile } from '../base/atomic-file'
import type { Addition } from './csv'
import { inFolders, statOf, type FileJobs } from './files'
import { isInside, type Folders } from './folders'
import { refuseGitInternals } from './git-guard'
import { editText, encodeLike } from './text-edit'
import { defineTool, type Tool, type ToolOutput } from './tool'
import type { Intent, Undo } from './undo'

const MAX_EDITED_BYTES = 5_000_000
const DIFF_LIMIT_MS = 5_000
const EMPTY = Buffer.alloc(0)
const CSV_NAME = /\.[ct]sv$/i

/** The tools that change files. Each checks a call in `review`, and again when it runs. */
export function changeTools(folders: Folders, undo: Undo, jobs: FileJobs): Tool[] {
  const { brief, isUsable } = inFolders(folders)

  async function admitFile(given: string, access: Access): Promise<string> {
    const path = await folders.admit(given, access)
    await refuseGitInternals(path)
    const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw cannot(`write ${path}`, error)
    })
    if (/[/\\]$/.test(given) || (found && !found.isFile()))
      throw new InputError(`${path} is not a plain file. Give a path that ends in a file's name.`)
    return path
  }

  async function admitMove(
    given: { from: string; to: string },
    access: Access,
  ): Promise<{ from: string; path: string }> {
    const from = await folders.admitEntry(given.from, access)
    const source = await lstat(from).catch(() => statOf(from))
    const target = await folders.admit(given.to, access)
    const isFolder = target !== from && (await stat(target).catch(() => undefined))?.isDirectory()
    const into = isFolder || (!source.isDirectory() && /[/\\]$/.test(given.to))
    const path = await folders.admitEntry(into ? join(target, basename(from)) : given.to, access)
    await Promise.all([from, path].map(refuseGitInternals))
    if (isInside(path, from))
      throw new InputError(`${from} cannot be moved to itself, or into itself.`)
    await refuseTaken(from, path)
    return { from, path }
  }

  /** The diff is made only for someone who will see it. */
  async function question(
    { grants, approved }: Access,
    coveredBy: [Grant, ...Grant[]],
    text: string,
    versions: () => Promise<[Buffer, Buffer]>,
  ): Promise<Review> {
    if (approved || coveredBy.some((grant) => grants.includes(grant))) return {}
    const diff = await versions()
      .then((both) => jobs.run('diffOf', both, { what: 'Comparing', timeLimitMs: DIFF_LIMIT_MS }))
      .catch((error: unknown) => `\\ No diff can be shown. ${messageOf(error)}`)
    return { question: { text, grant: coveredBy[0], diff } }
  }

  async function perform(
    step: HostCall['step'],
    intent: Intent,
    act: (notes: string[]) => Promise<string>,
  ): Promise<ToolOutput> {
    let text = ''
    const notes: string[] = []
    const details = await undo
      .change(step?.runId, intent, async () => void (text = await act(notes)))
      .catch((error: unknown) => {
        throw cannot(intent.from ? `move ${intent.from}` : `write ${intent.path}`, error)
      })
    notes.push(...(details.notes ?? []))
    return { text, ...details, ...(notes.length > 0 && { notes }) }
  }

  const write = defineTool({
    name: 'write_file',
    description: 'Write or append to a text file.',
    effect: 'act',
    input: { path: z.string(), content: z.string(), append: z.boolean().optional() },
    brief,
    async review({ path: given, content, append }, access) {
      const path = await admitFile(given, access)
      const exists = !!(await stat(path).catch(() => undefined))
      if (append) await addition(path, content)
      const verb = !exists ? 'Create' : append ? 'Append to' : 'Overwrite'
      return question(access, ['write_file'], `${verb} ${path}?`, async () => [
        exists && !append ? await readEditable(path) : EMPTY,
        Buffer.from(content),
      ])
    },
    async run({ path: given, content, append }, access, _signal, step) {
      const path = await admitFile(given, access)
      return perform(step, { path, append }, async (notes) => {
        const added: Addition = append
          ? await addition(path, content)
          : { bytes: Buffer.from(content) }
        const { bytes } = added
        notes.push(...(added.notes ?? []))
        await writeUserFile(path, bytes, !!append)
        const done = `${append ? 'Appended' : 'Wrote'} ${bytes.length} bytes to ${path}.`
        return [done, ...notes].join(' ')
      })
    },
  })

  const edit = defineTool({
    name: 'edit_file',
    description: 'Replace text in a file. "old" must match exactly one place, spaces included.',
    effect: 'act',
    input: { path: z.string(), old: z.string(), new: z.string() },
    ...{ brief, isUsable },
    async review(input, access) {
      const path = await admitFile(input.path, access)
      const before = await readEditable(path)
      const { bytes } = editText(path, before, input.old, input.new)
      if (bytes.equals(before)) throw new InputError('"new" is the same as "old". Give the change.')
      // Whoever may overwrite a file may edit it, and such a task must not stop to ask.
      return question(access, ['edit_file', 'write_file'], `Edit ${path}?`, async () => [
        before,
        bytes,
      ])
    },
    async run(input, access, _signal, step) {
      const path = await admitFile(input.path, access)
      return perform(step, { path }, async () => {
        const { bytes, line } = editText(path, await readEditable(path), input.old, input.new)
        await writeUserFile(path, bytes, false)
        return `Edited ${path} at line ${line}.`
      })
    },
  })

  const move = defineTool({
    name: 'move_file',
    description: 'Move or rename a file or folder. Makes folders, never overwrites.',
    effect: 'act',
    input: { from: z.string(), to: z.string() },
    ...{ brief, isUsable },
    async review(input, access) {
      const { from, path } = await admitMove(input, access)
      if (access.grants.includes('move_file')) return {}
      const diff = `-${from}\n+${path}`
      return { question: { text: `Move ${from} to ${path}?`, grant: 'move_file', diff } }
    },
    async run(input, access, _signal, step) {
      const { from, path } = await admitMove(input, access)
      return perform(step, { from, path }, async () => {
        // Another run may have taken the name while this one waited for its turn.
        await refuseTaken(from, path)
        await moveUserFile(from, path)
        return `Moved ${from} to ${path}.`
      })
    },
  })

  const appendRow = defineTool({
    name: 'append_row',
    description:
      'Add one row to a CSV file. "row" maps column names to values. A new file gets a header.',
    effect: 'act',
    input: {
      path: z.string(),
      row: z.record(z.string(), z.unknown()).meta({ propertyNames: undefined }),
    },
    brief,
    // Few tasks keep a table, so the others do not pay for this tool's tokens.
    isUsable: (access) => access.grants.includes('append_row') && isUsable(access),
    async review({ path: given, row }, access) {
      const path = await admitFile(given, access)
      const { text } = await (await import('./csv')).rowAddition(path, row)
      return question(access, ['append_row', 'write_file'], `Add a row to ${path}?`, async () => [
        EMPTY,
        Buffer.from(text),
      ])
    },
    async run({ path: given, row }, access, _signal, step) {
      const path = await admitFile(given, access)
      // Changes take turns, so the file is read here: two runs must not both write a header.
      return perform(step, { path, append: true }, async () => {
        const { bytes } = await (await import('./csv')).rowAddition(path, row)
        await writeUserFile(path, bytes, true)
        return `Added a row to ${path}.`
      })
    },
  })

  return [write, edit, move, appendRow]
}

async function addition(path: string, content: string): Promise<Addition> {
  if (CSV_NAME.test(path)) return (await import('./csv')).textAddition(path, content)
  const start = await buffer(createReadStream(path, { end: 1 })).catch(() => EMPTY)
  return { bytes: encodeLike(start, content) }
}

async function refuseTaken(from: string, to: string): Promise<void> {
  const taken = await lstat(to).catch(() => undefined)
  if (!taken) return
  // On most Macs and on Windows, a name that differs only in case is the same file.
  if (from.toLowerCase() === to.toLowerCase() && taken.ino === (await lstat(from)).ino) return
  throw new InputError(`${to} exists already, and is never overwritten. Choose another name.`)
}

async function readEditable(path: string): Promise<Buffer> {
  const { size } = await statOf(path)
  if (size > MAX_EDITED_BYTES)
    throw new InputError(`${path} is over ${formatBytes(MAX_EDITED_BYTES)}, the limit for editing.`)
  return readFile(path).catch((error: unknown) => {
    throw cannot(`read ${path}`, error)
  })
}

function cannot(doing: string, error: unknown): unknown {
  const cause = fileErrorCause(error)
  return cause ? new InputError(`Cannot ${doing}: ${cause}. Nothing was changed.`) : error
}
