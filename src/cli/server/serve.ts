import { constants } from 'node:buffer'
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { version } from '../../../package.json'
import { DEFAULT_PORT, listen } from '../web/listen'
import { PAGES } from '../web/pages'
import { LOOPBACK, siteOf, type AddressOptions } from './address'
import { createServerApp } from './app'
import { createBrowsers, type Browsers, type Daemon } from './browsers'
import { openDevices } from './devices'
import { claimServing } from './running'

export interface AppServer extends Pick<
  Browsers,
  'tell' | 'publishLive' | 'confirm' | 'openExternal' | 'close'
> {
  url: string
}

/** Serves the app as a thin client of this daemon. */
export async function serveApp(
  daemon: Daemon,
  options: AddressOptions,
  handleHook?: (request: Request) => Promise<Response>,
): Promise<AppServer> {
  const { host } = daemon
  const { home, log } = host.context
  const html = readFileSync(join(PAGES, 'index.html'), 'utf8')
  // The page names its hashed files, so it differs whenever they do.
  const build = createHash('sha256').update(html).digest('hex').slice(0, 12)
  const page = html.replace('<html', `<html data-server-build="${build}"`)

  const serving = claimServing(home)
  const listener = await listen(options.port ?? DEFAULT_PORT, options.listen ?? LOOPBACK, {
    // An import is one commit, and may be larger than the library's default limit.
    maxPayload: constants.MAX_STRING_LENGTH,
    perMessageDeflate: true,
  }).catch((error: unknown) => {
    serving.release()
    throw error
  })
  const { port } = listener
  const site = siteOf(options, port)
  const devices = openDevices(home)
  const browsers = createBrowsers(daemon, devices, { build, version, url: site.url })
  listener.serve(createServerApp({ host, site, port, devices, browsers, page, handleHook }).fetch)
  serving.publish(site)

  const local = site.localUrl === site.url ? '' : `, and on this machine at ${site.localUrl}`
  log.info(`The app is at ${site.url}${local}`)
  if (devices.list().length === 0) log.info('No device is paired yet. `zod pair` gives a link.')
  return {
    ...browsers,
    url: site.url,
    close() {
      browsers.close()
      listener.close()
      serving.release()
    },
  }
}
