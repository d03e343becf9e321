import { readFileSync } from 'node:fs'
import { app } from 'electron'
import * as z from 'zod/mini'
import { parseWebAddress, StatusError, whyUnreachable } from '@host/base/web'
import type { Release } from '../preload/api'
import { netFetch } from './net-fetch'
import { appFile } from './pages'

const TIME_LIMIT_MS = 20_000

/** The fields of GitHub's "latest release". Any server can offer them in a static file. */
const Latest = z.object({
  tag_name: z.string().check(z.regex(/^v?\d+(\.\d+)*$/)),
  html_url: z.string(),
})

/** Set when the installers are built. */
export const { updateUrl }: { updateUrl?: string } = JSON.parse(
  readFileSync(appFile('package.json'), 'utf8'),
)

export async function checkForUpdate(): Promise<Release | null> {
  const { href, host } = parseWebAddress(updateUrl ?? '')
  const response = await netFetch(href, { signal: AbortSignal.timeout(TIME_LIMIT_MS) }).catch(
    (error) => {
      throw new Error(whyUnreachable(host, error))
    },
  )
  if (!response.ok) throw new StatusError(host, response.status)
  const latest = Latest.safeParse(await response.json().catch(() => null)).data
  if (!latest) throw new Error(`${host} did not name a release.`)
  const version = latest.tag_name.replace(/^v/, '')
  const isNewer = version.localeCompare(app.getVersion(), 'en', { numeric: true }) > 0
  return isNewer ? { version, url: parseWebAddress(latest.html_url).href } : null
}
