// A reply is in its step, its run and its message, and a prompt is in every run of its task. The
// adapters keep each such text once, and count the rows that refer to it.
import type { Table, Tables } from '../schema'

const MIN_SHARED_LENGTH = 200
const SHARING_TABLES: Table[] = ['runs', 'steps', 'messages', 'carryover', 'events']
/** Starts a placeholder. A real string that starts with it is taken out too, so none is ambiguous. */
const MARK = '\u0000'

export const sharesTexts = (table: Table): boolean => SHARING_TABLES.includes(table)

/** A row's JSON with its long strings taken out, and those strings. */
export function extractTexts(
  table: Table,
  value: Tables[Table],
): { json: string; texts: string[] } {
  const texts: string[] = []
  function replace(_key: string, part: unknown): unknown {
    if (typeof part !== 'string' || (part.length < MIN_SHARED_LENGTH && part[0] !== MARK))
      return part
    const index = texts.indexOf(part)
    return MARK + (index >= 0 ? index : texts.push(part) - 1)
  }
  return { json: JSON.stringify(value, sharesTexts(table) ? replace : undefined), texts }
}

/** The reverse of `extractTexts`. */
export function restoreTexts<T extends Table>(json: string, texts: string[]): Tables[T] {
  function revive(_key: string, part: unknown): unknown {
    return typeof part === 'string' && part[0] === MARK ? texts[Number(part.slice(1))] : part
  }
  return JSON.parse(json, texts.length > 0 ? revive : undefined) as Tables[T]
}
