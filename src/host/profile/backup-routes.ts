import { Hono } from 'hono'
import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { isEmpty } from '../sqlite/rows'
import type { ArchiveFile } from './archive-file'
import { backUp, backupsIn } from './backups'
import { restore } from './restore'

/** Mounted at `/api/backups`. */
export function backupRoutes(home: string, file: ArchiveFile): Hono {
  return new Hono()
    .get('/', (c) => c.json(backupsIn(home)))
    .post('/', async (c) => {
      if (isEmpty(file.whole())) throw new InputError('There is nothing to back up yet.')
      return c.json(await backUp(home, file.db(), 'manual'))
    })
    .post('/restore', async (c) => {
      const { name } = z.object({ name: z.string() }).parse(await c.req.json())
      return c.json(await restore(home, file, name))
    })
}
