import { z } from 'zod'
import type { BackupFolder, BackupResult } from '@core/api/types'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { isEmpty } from '../sqlite/rows'
import { measureSpace } from '../sqlite/space'
import { undoBytes } from '../tools/undo'
import type { ArchiveFile } from './archive-file'
import { backupsIn } from './backup-files'
import { backUp, requireSound, withArchiveJobs, type BackupContext } from './backups'
import type { Handover } from './handover'
import { readOnlyError } from './read-only'
import { restore } from './restore'
import {
  allBackups,
  copyToSecondFolder,
  describeSecondFolder,
  secondFolder,
  setSecondFolder,
} from './second-folder'

const Named = z.object({ name: z.string() })
const Folder = z.object({ path: z.string().nullable() })

export function serveBackups(
  router: Router,
  context: HostContext & BackupContext,
  file: ArchiveFile,
  handover: Handover,
): void {
  const { home } = context

  async function backUpNow(): Promise<BackupResult> {
    if (isEmpty(file.whole())) throw new InputError('There is nothing to back up yet.')
    const readOnly = readOnlyError(home)
    if (readOnly) throw readOnly
    const backup = await withArchiveJobs(context, 'The backup', async (jobs) => {
      await requireSound(jobs)
      return backUp(jobs, 'manual')
    })
    const problem = await copyToSecondFolder(home, Date.now())
    const folder = secondFolder(home) ? (problem ? 'profile' : 'both') : undefined
    return { ...backup, folder, notes: problem ? [problem] : [] }
  }

  /** Asks outside the page, where a script cannot answer. */
  async function confirmFolder(path: string): Promise<void> {
    const detail = `${path}\n\nEach backup holds all your tasks, sessions and runs, but no keys.`
    if (await context.confirm('Copy backups to this folder?', detail)) return
    throw new InputError(
      'That folder was not confirmed. From a terminal, use: zod backup folder PATH',
    )
  }

  const describeFolder = async (): Promise<BackupFolder> => ({
    ...(await describeSecondFolder(home)),
    canPick: !!context.pickFolder,
  })

  async function chooseFolder(
    path: string | null,
    confirm?: typeof confirmFolder,
  ): Promise<BackupFolder> {
    await setSecondFolder(home, path, confirm)
    const problem = await copyToSecondFolder(home, Date.now())
    return { ...(await describeFolder()), ...(problem && { problem }) }
  }

  serve(router, 'GET /api/space', null, async () => ({
    ...(await measureSpace(file.whole())),
    backupBytes: backupsIn(home).reduce((sum, { bytes }) => sum + bytes, 0),
    undoBytes: await undoBytes(home),
  }))
  serve(router, 'GET /api/backups', null, () => allBackups(home))
  serve(router, 'POST /api/backups', null, backUpNow)
  serve(router, 'POST /api/backups/restore', Named, ({ name }) =>
    restore(context, file, handover, name),
  )
  serve(router, 'GET /api/backups/folder', null, describeFolder)
  serve(router, 'POST /api/backups/folder', Folder, ({ path }, { fromPage }) =>
    chooseFolder(path, fromPage ? confirmFolder : undefined),
  )
  serve(router, 'POST /api/backups/folder/pick', null, async () => {
    const path = await context.pickFolder?.()
    return path ? chooseFolder(path) : describeFolder()
  })
}
