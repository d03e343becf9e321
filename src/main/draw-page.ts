// Runs a stranger's page in a hidden window, for a watch on a page that needs its scripts.

import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { BrowserWindow, session, type Session } from 'electron'
import { InputError } from '@core/util/errors'
import { createMutex } from '@core/util/mutex'
import type { DrawPage } from '@host/base/context'

const TIME_LIMIT_MS = 30_000
/** A page is finished when its text has stayed the same this long, with no request under way. */
const CALM_MS = 1_000
/** One that never comes to rest, such as one with a ticking clock, is read after this long. */
const LONGEST_WAIT_MS = 10_000
const POLL_MS = 200
const MAX_HTML_LENGTH = 5_000_000
/** The page's own scripts cannot reach this world, or replace what it calls. */
const OWN_WORLD = 1_000
const NOT_NEEDED = ['image', 'media', 'font', 'ping', 'cspReport', 'webSocket', 'object']

// Electron never frees a session, so the pages take turns with one.
const mutex = createMutex()

export const drawPage: DrawPage = (url, fetch, stop) =>
  mutex(async () => {
    stop.throwIfAborted()
    // Every request is answered by `fetch`. What would go around it, such as WebRTC, ends here.
    const deadEnd = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1')
    await once(deadEnd, 'listening')
    const isolated = isolatedSession()
    let underWay = 0
    for (const scheme of ['http', 'https'])
      isolated.protocol.handle(scheme, (request) => {
        underWay++
        return fetch(request).finally(() => underWay--)
      })
    const window = new BrowserWindow({
      ...{ show: false, width: 1280, height: 900, skipTaskbar: true },
      webPreferences: {
        ...{ session: isolated, sandbox: true, contextIsolation: true, spellcheck: false },
        ...{ disableDialogs: true, webgl: false, backgroundThrottling: false },
      },
    })
    const signal = AbortSignal.any([stop, AbortSignal.timeout(TIME_LIMIT_MS)])
    try {
      const proxyRules = `127.0.0.1:${(deadEnd.address() as AddressInfo).port}`
      await isolated.setProxy({ proxyRules, proxyBypassRules: '<-loopback>' })
      return await Promise.race([
        render(window, url, () => underWay > 0, signal),
        once(signal, 'abort').then(() => {
          throw new InputError(`Drawing the page took longer than ${TIME_LIMIT_MS / 1000} seconds.`)
        }),
      ])
    } finally {
      if (!window.isDestroyed()) window.destroy()
      deadEnd.close()
      for (const scheme of ['http', 'https']) isolated.protocol.unhandle(scheme)
      await isolated.clearStorageData()
    }
  })

let made: Session | undefined

/** It is kept in memory only, and has none of the app's storage or schemes. */
function isolatedSession(): Session {
  if (made) return made
  made = session.fromPartition('watch', { cache: false })
  made.setPermissionCheckHandler(() => false)
  made.setPermissionRequestHandler((_contents, _permission, answer) => answer(false))
  made.on('will-download', (event) => event.preventDefault())
  made.webRequest.onBeforeRequest(({ url, resourceType }, answer) =>
    answer({ cancel: !/^(https?|data|blob):/.test(url) || NOT_NEEDED.includes(resourceType) }),
  )
  return made
}

async function render(
  { webContents: page }: BrowserWindow,
  url: string,
  isFetching: () => boolean,
  signal: AbortSignal,
): Promise<string> {
  page.setAudioMuted(true)
  page.setWindowOpenHandler(() => ({ action: 'deny' }))
  // Or the page could keep Zod from quitting.
  page.on('will-prevent-unload', (event) => event.preventDefault())
  page.setWebRTCIPHandlingPolicy('disable_non_proxied_udp')
  const evaluate = async (code: string): Promise<string> =>
    String(await page.executeJavaScriptInIsolatedWorld(OWN_WORLD, [{ code }]))

  // A script that moves on to another address aborts the first load.
  await page.loadURL(url).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_ABORTED') throw new InputError(`The page did not load (${error.code}).`)
  })
  let [text, calmMs] = ['', 0]
  for (let waitedMs = 0; calmMs < CALM_MS && waitedMs < LONGEST_WAIT_MS; waitedMs += POLL_MS) {
    await sleep(POLL_MS, undefined, { signal })
    const now = await evaluate(`document.body?.innerText.slice(0, ${MAX_HTML_LENGTH})`)
    calmMs = now === text && !isFetching() && !page.isLoading() ? calmMs + POLL_MS : 0
    text = now
  }
  if (!page.getURL().startsWith('http'))
    throw new InputError('The page moved on to one that did not load.')
  const html = await evaluate(`document.documentElement.outerHTML.slice(0, ${MAX_HTML_LENGTH + 1})`)
  if (html.length <= MAX_HTML_LENGTH) return html
  throw new InputError(`The drawn page is larger than ${MAX_HTML_LENGTH / 1e6} MB.`)
}
