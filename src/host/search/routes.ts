import type { Database } from 'better-sqlite3'
import { Hono } from 'hono'
import { z } from 'zod'
import { searchArchive } from '.'

const request = z.object({
  query: z.string(),
  since: z.number().optional(),
  limit: z.int().min(1).max(1_000).optional(),
  snippetChars: z.int().min(20).max(10_000).optional(),
})

/** Mounted at `/api/search`. */
export function searchRoutes(db: () => Database): Hono {
  return new Hono().post('/', async (c) => {
    const query = request.parse(await c.req.json())
    return c.json(searchArchive(db(), query))
  })
}
