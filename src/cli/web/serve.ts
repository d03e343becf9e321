import type { Store } from '@core/store/port'
import { messageOf } from '@core/util/errors'
import { openHost } from '@host/host'
import { startEvents } from '@host/listeners'
import { currentHolder } from '@host/profile/lock'
import { startUpkeep } from '@host/upkeep'
import open from 'open'
import { hostOptions } from '../action'
import { stopSignal } from '../lifetime'
import { note } from '../output/text'
import { openDevices } from '../server/devices'
import { requestApp } from '../server/running'
import { createWebApp } from './app'
import { profileToken } from './guard'
import { DEFAULT_PORT, listen, type Listener } from './listen'
import { announce, confirmInTerminal } from './terminal'

const log = { info: () => {}, warn: note, error: note }

/** Returns a link to the app of the daemon that is running, which pairs the browser that opens it. */
async function linkToDaemon(home: string, port: number | undefined): Promise<string> {
  const { localUrl } = await requestApp(home, port)
  const url = `${openDevices(home).invite(localUrl).url}&now`
  console.log(`Zod is ready at ${url}

\`zod daemon\` serves it, and runs the tasks with every tab closed. The link pairs one browser.
After that, ${localUrl} is enough.`)
  return url
}

/** Serves browser mode until a signal stops it. Beside a daemon, opens that one's app. */
export async function serveWeb(options: { port?: number; open: boolean }): Promise<void> {
  async function show(url: string): Promise<void> {
    if (options.open) await open(url).catch(() => note('No browser could be opened.'))
  }
  const terminal = hostOptions(log)
  if (currentHolder(terminal.home) === 'daemon')
    return show(await linkToDaemon(terminal.home, options.port))

  const host = await openHost({
    ...terminal,
    holder: 'app',
    confirm: confirmInTerminal,
    // It is printed as well, because over SSH the browser is on another computer.
    openExternal: (url) => terminal.openExternal(url).then(() => show(url)),
  })
  let listener: Listener | undefined
  const tabs = new Set<Store>()
  const stopUpkeep = startUpkeep(host, {
    retains: false,
    isTicking: () => tabs.size > 0,
    onError: (error) => log.error(messageOf(error)),
  })
  const events = startEvents(host)
  try {
    const token = profileToken(terminal.home)
    listener = await listen(options.port ?? DEFAULT_PORT, '127.0.0.1')
    const { port } = listener
    listener.serve(createWebApp(host, tabs, port, token).fetch)
    const stopped = stopSignal()
    const url = `http://127.0.0.1:${port}/?token=${token}`
    announce(url, port)
    await show(url)
    await stopped
  } finally {
    await events.close()
    await stopUpkeep()
    listener?.close()
    await host.close()
  }
}
