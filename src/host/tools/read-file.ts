import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { checkAttachmentSize } from '@core/util/limits'
import type { DocumentReader } from '../readers/read'
import { listFolder, statOf } from './files'
import type { Folders } from './folders'
import { defineTool, type Tool } from './tool'

export const readFileTool = (folders: Folders, documents: DocumentReader): Tool =>
  defineTool({
    name: 'read_file',
    description: 'Read a text, PDF or docx file.',
    effect: 'read',
    input: { path: z.string(), offset: z.number().optional().describe('Characters to skip') },
    async run({ path, offset = 0 }, access, signal) {
      const text = await readPath(await folders.admit(path, access), documents, signal)
      return (
        text.slice(offset) || (text ? 'The file ends before that offset.' : 'The file is empty.')
      )
    },
  })

/** A file's text, or a folder's listing. */
export async function readPath(
  path: string,
  documents: DocumentReader,
  signal: AbortSignal,
): Promise<string> {
  const found = await statOf(path)
  if (found.isDirectory()) return listFolder(path)
  // Reading a pipe or a device could last for ever.
  if (!found.isFile()) throw new InputError(`${path} is not a plain file.`)
  checkAttachmentSize(basename(path), found.size)
  return documents.text(basename(path), await readFile(path), signal)
}
