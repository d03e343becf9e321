import { messageOf } from '@core/util/errors'
import { useToasts } from '../ui/toasts'

/** Work that was typed and not saved, by id. It outlives a reload and a restart. */
interface UnsavedWork<T> {
  get(id: string): T | undefined
  entries(): [id: string, value: T][]
  set(id: string, value: T): void
  delete(id: string): void
}

/** Each entry has its own key, so that two tabs do not overwrite each other's. */
export function unsavedWork<T>(kind: 'message' | 'task' | 'new-task' | 'harness'): UnsavedWork<T> {
  const prefix = `zod-unsaved/${kind}/`
  const get = (id: string): T | undefined =>
    JSON.parse(localStorage.getItem(prefix + id) ?? 'null') ?? undefined
  let hasWarned = false
  return {
    get,
    entries: () =>
      Object.keys(localStorage)
        .filter((key) => key.startsWith(prefix))
        .map((key) => [key.slice(prefix.length), get(key.slice(prefix.length)) as T]),
    set(id, value) {
      try {
        localStorage.setItem(prefix + id, JSON.stringify(value))
      } catch (error) {
        if (!hasWarned)
          useToasts().fail(`This draft would not survive a reload. ${messageOf(error)}`)
        hasWarned = true
      }
    },
    delete: (id) => localStorage.removeItem(prefix + id),
  }
}
