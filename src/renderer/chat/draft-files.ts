// The attachments of unsent messages. They are too large for localStorage.
import { openDB, type IDBPDatabase } from 'idb'
import type { Attachment } from '@core/schema'

export const DRAFT_FILES_DB = 'zod-draft-files'
const STORE = 'attachments'

let opened: Promise<IDBPDatabase> | undefined
const open = (): Promise<IDBPDatabase> =>
  (opened ??= openDB(DRAFT_FILES_DB, 1, {
    upgrade: (db) => db.createObjectStore(STORE),
    blocking: () => void opened?.then((db) => db.close()),
  }))

export const readDraftFiles = async (key: string): Promise<Attachment[]> =>
  (await (await open()).get(STORE, key)) ?? []

export async function writeDraftFiles(key: string, attachments: Attachment[]): Promise<void> {
  const db = await open()
  await (attachments.length > 0 ? db.put(STORE, attachments, key) : db.delete(STORE, key))
}
