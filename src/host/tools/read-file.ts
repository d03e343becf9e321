import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { checkAttachmentSize } from '@core/util/limits'
import type { Reading } from '../readers/collector'
import type { DocumentReader } from '../readers/read'
import { listFolder, statOf } from './files'
import type { Folders } from './folders'
import { defineTool, type Tool, type ToolOutput } from './tool'

/** A result that leaves something out says which of these gives the rest. */
export const PART_INPUT = {
  offset: z.number().optional(),
  find: z.string().optional(),
  days: z.string().optional(),
}

export const outputOf = ({ text, images, notes }: Reading, ifEmpty: string): ToolOutput => ({
  text: text || ifEmpty,
  ...(images.length > 0 && { images }),
  ...(notes.length > 0 && { notes }),
})

export const readFileTool = (folders: Folders, documents: DocumentReader): Tool =>
  defineTool({
    name: 'read_file',
    description:
      'Read text, PDF, Office, image, .eml or .ics. Optional: skip offset characters, find words, calendar days FROM..TO.',
    effect: 'read',
    input: { path: z.string(), ...PART_INPUT },
    async run({ path: given, ...wanted }, access, signal) {
      const path = await folders.admit(given, access)
      const found = await statOf(path)
      if (found.isDirectory()) return listFolder(path)
      // Reading a pipe or a device could last for ever.
      if (!found.isFile()) throw new InputError(`${path} is not a plain file.`)
      checkAttachmentSize(basename(path), found.size)
      const bytes = await readFile(path)
      if (bytes.length === 0) return 'The file is empty.'
      return outputOf(
        await documents.file(
          { name: basename(path), bytes },
          { ...wanted, timeZone: access.timeZone },
          signal,
        ),
        'The file has no text.',
      )
    },
  })
