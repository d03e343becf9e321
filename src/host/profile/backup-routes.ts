import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { serve, type Router } from '../base/serve'
import { isEmpty } from '../sqlite/rows'
import type { ArchiveFile } from './archive-file'
import { backUp, backupsIn } from './backups'
import { restore } from './restore'

export function serveBackups(router: Router, home: string, file: ArchiveFile): void {
  serve(router, 'GET /api/backups', null, () => backupsIn(home))
  serve(router, 'POST /api/backups', null, () => {
    if (isEmpty(file.whole())) throw new InputError('There is nothing to back up yet.')
    return backUp(home, file.db(), 'manual')
  })
  serve(router, 'POST /api/backups/restore', z.object({ name: z.string() }), ({ name }) =>
    restore(home, file, name),
  )
}
