// `history` and `revert`, for tasks and harnesses alike.
import { changesIn, describeAuthor, goBackTo, isCurrent, readVersions } from '@core/review/versions'
import type { Version } from '@core/schema'
import type { VersionedTable } from '@core/store/versions'
import { readKnown } from '@core/transfer/task-options'
import { InputError } from '@core/util/errors'
import { formatExact } from '@core/util/format'
import type { Cli, Result } from './action'
import { inline, iso, note, paint, paintDiff } from './output/text'

type Row = Version['content']

export async function showHistory(cli: Cli, table: VersionedTable, row: Row): Promise<Result> {
  const [versions, known] = await Promise.all([
    readVersions(cli.store, table, row),
    readKnown(cli.store),
  ])
  const entries = versions.map((version, index) => ({
    version,
    current: isCurrent(version, row),
    ...changesIn(version, versions[index + 1], known),
  }))
  return {
    json: entries.map(({ version: { number, at, author, restores }, current, keys, diff }) => ({
      ...{ version: number, savedAt: iso(at), author, restores },
      ...{ current, changed: keys, diff },
    })),
    text: () =>
      entries
        .map(({ version, current, diff }) => {
          const name = `Version ${version.number}${current ? ' (current)' : ''}`
          const heading = [name, formatExact(version.at), describeAuthor(version)].join(' · ')
          return `${paint('bold', heading)}\n${paintDiff(diff)}`
        })
        .join('\n\n'),
  }
}

export async function revert(
  cli: Cli,
  table: VersionedTable,
  row: Row,
  wanted: string,
): Promise<Result> {
  const versions = await readVersions(cli.store, table, row)
  const version = versions.find(({ number }) => number === Number(wanted.replace(/^v/i, '')))
  if (!version)
    throw new InputError(
      `"${row.name}" has no version "${wanted}". Its newest is ${versions[0]?.number}.`,
    )
  const { number, notes } = await goBackTo(cli, version)
  return {
    json: { id: row.id, version: number, restores: version.number, notes },
    text: () =>
      inline(
        `"${row.name}" is as it was in version ${version.number}. That is now version ${number}.`,
      ),
    after: () => notes.forEach(note),
  }
}
