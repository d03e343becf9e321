import { allowFolder } from '../api/calls'
import { callHost, type HostFetch } from '../api/client'
import type { Task } from '../schema'
import { InputError } from '../util/errors'
import { sameValue } from '../util/json'
import type { TaskDraft } from './draft'

/** Call this before saving a folder that the user has named. The draft gets the folder's real path. */
export async function allowWatchedFolder<T extends TaskDraft>(
  hostFetch: HostFetch,
  draft: T,
  saved?: Task,
): Promise<T> {
  const { schedule } = draft
  // Another edit must not allow a folder that was declined, nor need its drive to be there.
  if (schedule.kind !== 'file' || sameValue(saved?.schedule, schedule)) return draft
  const folder = await allowFolder(hostFetch, schedule.folder).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(error.message, 'fileFolder') : error
  })
  return { ...draft, schedule: { ...schedule, folder } }
}

/**
 * Call this after saving a task, where nothing may be listening. If the task has just begun to watch
 * its folder, the host notes which files are there. Returns why it could not.
 */
export async function noteExistingFiles(
  hostFetch: HostFetch,
  { id, schedule, enabled }: Pick<Task, 'id' | 'schedule' | 'enabled'>,
  before: Task | undefined,
): Promise<string | null> {
  const wasWatching = before?.enabled && sameValue(before.schedule, schedule)
  if (schedule.kind !== 'file' || !enabled || wasWatching) return null
  return callHost(hostFetch, 'POST /api/events/baseline', { taskId: id })
}
