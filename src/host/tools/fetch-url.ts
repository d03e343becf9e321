import { z } from 'zod'
import type { Grant } from '@core/schema'
import type { Reading } from './readable'
import { defineTool } from './tool'

export const fetchUrl = defineTool({
  name: 'fetch_url',
  description: 'Get a web page as text, or JSON, RSS or Atom.',
  effect: 'fetch',
  input: { url: z.string() },
  run: async ({ url }, { grants }, signal) =>
    (await readUrl(url, grants, signal, { links: true })) || 'The page has no text.',
})

export async function readUrl(
  url: string,
  grants: Grant[],
  signal: AbortSignal,
  reading: Reading,
): Promise<string> {
  const [{ download }, { readable }] = await Promise.all([
    import('./download'),
    import('./readable'),
  ])
  return readable(await download(url, grants, signal), reading)
}
