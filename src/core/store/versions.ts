// Each save that changes a task or a harness leaves a version, in the same commit.
import type { Tables, Version } from '../schema'
import { sameValue } from '../util/json'
import { queries } from './queries'
import type { Transaction } from './transact'

export type VersionedTable = Version['table']
export type SavedBy = Pick<Version, 'author' | 'restores'>

export const BY_USER: SavedBy = { author: 'user' }
export const BY_AGENT: SavedBy = { author: 'agent' }
export const BY_IMPORT: SavedBy = { author: 'import' }

/** A change to only these makes no version. */
const UNVERSIONED = [
  'version',
  'enabled',
  'author',
  'withheld',
  'anchorAt',
  'createdAt',
  'updatedAt',
]

export function sameContent(a: Version['content'], b: Version['content']): boolean {
  const ignored = Object.fromEntries(UNVERSIONED.map((key) => [key, undefined]))
  return sameValue({ ...a, ...ignored }, { ...b, ...ignored })
}

function versionOf(
  table: VersionedTable,
  content: Version['content'],
  by: SavedBy,
  at: number,
): Version {
  const number = content.version ?? 1
  // With the time, two profiles that both made this number keep both when they are merged.
  return { id: `${content.id}/${number}/${at}`, table, content, number, at, ...by } as Version
}

/** The only version of a row that was last saved before Zod kept versions. */
export const impliedVersion = (table: VersionedTable, row: Version['content']): Version =>
  versionOf(table, row, { author: 'unknown' }, row.updatedAt)

/** Writes a version if `row` differs from the saved one, and returns `row` with its number. */
export async function withVersion<T extends VersionedTable>(
  tx: Transaction,
  table: T,
  row: Tables[T],
  by: SavedBy,
  now: number,
): Promise<Tables[T]> {
  const saved = await tx.get(table, row.id)
  if (saved && sameContent(saved, row)) return { ...row, version: saved.version }
  if (saved && saved.version === undefined) tx.put('versions', impliedVersion(table, saved))

  const current = saved ? (saved.version ?? 1) : 0
  const [latest] = await tx.scan(queries.versionsOf(row.id, { reverse: true, limit: 1 }))
  // An export brings its versions along.
  if (latest && latest.number > current && sameContent(latest.content, row))
    return { ...row, version: latest.number }
  const numbered = { ...row, version: Math.max(current, latest?.number ?? 0) + 1 }
  tx.put('versions', versionOf(table, numbered, by, now))
  return numbered
}

/** Returns what it deleted. */
export async function dropVersions(tx: Transaction, subjectId: string): Promise<Version[]> {
  const versions = await tx.scan(queries.versionsOf(subjectId))
  for (const { id } of versions) tx.delete('versions', id)
  return versions
}
