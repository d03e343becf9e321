// What a file listener remembers. Each file has a cursor under its name; other cursors start with a slash.
import type { CursorChanges } from '../listener'
import { inBatches, sampleOf, stampOf, type FoundFile, type Listing } from './folder'

/** Its presence says that the baseline has been taken. */
export const FOLDER_CURSOR = '/folder'
export type KnownFolder = Pick<Listing, 'identity' | 'mountPoint'>

/** A file that needs no run, or has had its run. */
export interface KnownFile extends Pick<FoundFile, 'size' | 'mtimeMs' | 'ctimeMs'> {
  sample: string
  /** It started a run. If it grows after that, the run saw only a part of it. */
  ran?: true
  /** It went missing along with its folder, so it may come back. */
  away?: true
}

export function knownFiles(cursors: Map<string, string>): Map<string, KnownFile> {
  const files = [...cursors].filter(([name]) => !name.startsWith('/'))
  return new Map(files.map(([name, value]) => [name, JSON.parse(value) as KnownFile]))
}

export async function remember(file: FoundFile, ran?: true): Promise<CursorChanges> {
  const { name, path, size, mtimeMs, ctimeMs } = file
  const known: KnownFile = { size, mtimeMs, ctimeMs, sample: await sampleOf(path, size), ran }
  return { [name]: JSON.stringify(known) }
}

/** The cursors that make `files` count as having been in the folder from the start. */
export async function baselineOf(
  { identity, mountPoint }: Listing,
  files: FoundFile[],
): Promise<CursorChanges> {
  const changes: CursorChanges = { [FOLDER_CURSOR]: JSON.stringify({ identity, mountPoint }) }
  for (const change of await inBatches(files, (file) => remember(file)))
    Object.assign(changes, change)
  return changes
}

/** Goes by content and not by inode, which a network drive changes each time that it is mounted. */
export async function isSameFile(known: KnownFile, file: FoundFile): Promise<boolean> {
  if (stampOf(known) === stampOf(file)) return true
  const isUnwritten = known.size === file.size && known.mtimeMs === file.mtimeMs
  // A drive that is back may give its files' times less exactly, or in another zone.
  const mayBeSame = known.away ? known.size === file.size : isUnwritten
  if (file.size < known.size || (known.ran && !mayBeSame)) return false
  const sample = known.sample && (await sampleOf(file.path, known.size))
  return sample ? sample === known.sample : mayBeSame
}
