import type { Database } from 'better-sqlite3'
import { z } from 'zod'
import { serve, type Router } from '../base/serve'
import { searchArchive } from '.'

const request = z.object({
  query: z.string(),
  since: z.number().optional(),
  limit: z.int().min(1).max(1_000).optional(),
  snippetChars: z.int().min(20).max(10_000).optional(),
})

export function serveSearch(router: Router, db: () => Database): void {
  serve(router, 'POST /api/search', request, (query) => searchArchive(db(), query))
}
