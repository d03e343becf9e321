import { JSONParser } from '@streamparser/json'
import * as z from 'zod/mini'
import { en } from 'zod/locales'
import { SealedSchema, type Sealed } from '../api/move'
import { harnessProblems } from '../harness/check'
import { malformedTiming } from '../schedule/check'
import { RECORDS, type Tables } from '../schema'
import { InputError } from '../util/errors'
import { promptSizeProblem } from '../util/limits'
import { EXPORT_FORMAT, EXPORT_VERSION, EXPORTED_TABLES, type ExportedTable } from './export'
import { textOf, type ImportFile } from './import-file'

const ENGLISH = en().localeError

const Envelope = z.object({
  format: z.literal(EXPORT_FORMAT),
  version: z.int().check(z.gte(1)),
  sealed: z.optional(SealedSchema),
  tables: z.record(z.string(), z.array(z.unknown())),
})

/** The rules that a record's schema cannot state, because they belong to a later layer. */
const RULES: { [T in ExportedTable]?: (row: Tables[T]) => { message: string } | undefined } = {
  harnesses: (harness) => harnessProblems(harness)[0],
  tasks: (task) => malformedTiming(task)[0] ?? promptSizeProblem(task.prompt),
  versions: ({ table, content }) =>
    table === 'tasks' ? malformedTiming(content)[0] : harnessProblems(content)[0],
}

/** Some consecutive rows of one table. */
export type RowBatch = { [T in ExportedTable]: { table: T; rows: Tables[T][] } }[ExportedTable]

const MAX_BATCH_ROWS = 100

/**
 * Parses an export piece by piece, and checks each row against the schema of its record. The file
 * is known to be whole only when this ends.
 */
export async function* readExport(
  file: ImportFile,
  onSealed?: (sealed: Sealed) => void,
): AsyncGenerator<RowBatch> {
  const batches: { table: ExportedTable; rows: unknown[] }[] = []
  let ended = false
  const parser = createParser(['$', '$.version', '$.tables.*.*'])
  parser.onValue = ({ value, key, parent, stack }) => {
    if (stack.length === 0) {
      const { sealed } = check(Envelope, value, 'its heading')
      if (sealed) onSealed?.(sealed)
      ended = true
    } else if (stack.length === 1) checkVersion(value)
    else if (Array.isArray(parent)) {
      // The parser would otherwise keep every row.
      parent.pop()
      const table = EXPORTED_TABLES.find((name) => name === stack.at(-1)?.key)
      if (!table) return
      const row = readRow(table, value, Number(key))
      const last = batches.at(-1)
      if (last?.table === table && last.rows.length < MAX_BATCH_ROWS) last.rows.push(row)
      else batches.push({ table, rows: [row] })
    }
  }

  for await (const text of textOf(file)) {
    try {
      parser.write(text)
    } catch (error) {
      throw error instanceof InputError ? error : notJson()
    }
    yield* batches.splice(0) as RowBatch[]
  }
  if (!ended) throw notJson()
}

function createParser(paths: string[]): JSONParser {
  // Without the buffer, a long text becomes as many strings as it has accents and line ends.
  const parser = new JSONParser({ paths, stringBufferSize: 65_536 })
  // Its own decoder drops U+FEFF from a string as a byte-order mark, and no option changes that.
  parser['tokenizer'].bufferedString.decoder = new TextDecoder('utf-8', { ignoreBOM: true })
  return parser
}

function checkVersion(version: unknown): void {
  if (typeof version !== 'number' || version <= EXPORT_VERSION) return
  throw new InputError(`This export is from a newer Zod (format ${version}). Update Zod first.`)
}

const notJson = (): InputError =>
  new InputError('This export is damaged or cut short: it is not valid JSON.')

function readRow<T extends ExportedTable>(table: T, value: unknown, index: number): Tables[T] {
  const where = `${table}, row ${index + 1}`
  const parsed = check<object>(RECORDS[table], value, where)
  // Unknown fields are kept. Settings get no defaults, as their row lists only the user's changes.
  const row = { ...(table !== 'settings' && parsed), ...(value as object) } as Tables[T]
  const problem = RULES[table]?.(row)
  if (problem) throw damaged(where, problem.message)
  return row
}

function check<T>(schema: z.ZodMiniType<T>, value: unknown, where: string): T {
  const { success, data, error } = schema.safeParse(value, { error: ENGLISH })
  if (success) return data
  const [{ path = [], message = '' } = {}] = error.issues
  throw damaged(path.length > 0 ? `${where} (${path.join('.')})` : where, message)
}

const damaged = (where: string, why: string): InputError =>
  new InputError(`This export is damaged in ${where}: ${why}`)
