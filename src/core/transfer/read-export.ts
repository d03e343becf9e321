import * as z from 'zod/mini'
import { en } from 'zod/locales'
import { harnessProblems } from '../harness/check'
import { malformedTiming } from '../schedule/check'
import { RECORDS, type Tables } from '../schema'
import { InputError } from '../util/errors'
import { promptSizeProblem } from '../util/limits'
import { EXPORT_VERSION, EXPORTED_TABLES, type ExportedRows, type ExportedTable } from './export'

const ENGLISH = en().localeError

const Envelope = z.object({
  version: z.int().check(z.gte(1)),
  tables: z.record(z.string(), z.array(z.unknown())),
})

/** The rules that a record's schema cannot state, because they belong to a later layer. */
const RULES: { [T in ExportedTable]?: (row: Tables[T]) => { message: string } | undefined } = {
  harnesses: (harness) => harnessProblems(harness)[0],
  tasks: (task) => malformedTiming(task)[0] ?? promptSizeProblem(task.prompt),
}

/** Parses an export, and checks each row against the schema of its record. */
export function readExport(json: string): ExportedRows {
  const content = parseJson(json)
  const version = z.pick(Envelope, { version: true }).safeParse(content).data?.version ?? 0
  if (version > EXPORT_VERSION) {
    throw new InputError(`This export is from a newer Zod (format ${version}). Update Zod first.`)
  }
  const { tables } = check(Envelope, content, 'its heading')
  const rows = EXPORTED_TABLES.map((table) => [
    table,
    (tables[table] ?? []).map((value, index) => readRow(table, value, index)),
  ])
  return Object.fromEntries(rows) as ExportedRows
}

function readRow<T extends ExportedTable>(table: T, value: unknown, index: number): Tables[T] {
  const where = `${table}, row ${index + 1}`
  const parsed = check<object>(RECORDS[table], value, where)
  // Unknown fields are kept. Settings get no defaults, as their row lists only the user's changes.
  const row = { ...(table !== 'settings' && parsed), ...(value as object) } as Tables[T]
  const problem = RULES[table]?.(row)
  if (problem) throw damaged(where, problem.message)
  return row
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    throw new InputError('This export is damaged or cut short: it is not valid JSON.')
  }
}

function check<T>(schema: z.ZodMiniType<T>, value: unknown, where: string): T {
  const { success, data, error } = schema.safeParse(value, { error: ENGLISH })
  if (success) return data
  const [{ path = [], message = '' } = {}] = error.issues
  throw damaged(path.length > 0 ? `${where} (${path.join('.')})` : where, message)
}

const damaged = (where: string, why: string): InputError =>
  new InputError(`This export is damaged in ${where}: ${why}`)
