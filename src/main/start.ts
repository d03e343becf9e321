import { setTimeout as delay } from 'node:timers/promises'
import { app, dialog } from 'electron'
import { messageOf } from '@core/util/errors'
import type { Host } from '@host/host'
import { hostOptions } from './host-options'
import { answerRequests } from './ipc'
import { log } from './log'
import { startsHidden } from './login-item'
import { setAppMenu } from './menu'
import { confinePages } from './pages'
import { serveApp } from './protocol'
import { createQuickAsk } from './quick-ask'
import { createMainWindow } from './window'

/**
 * Quitting ends after this long, whatever hangs. A run that was not requeued resumes when its lease
 * expires.
 */
const CLOSE_WITHIN_MS = 6_000

/** The window comes first: the host and the scheduler load while its page does. */
export async function start(home: string): Promise<void> {
  log.info(`Zod ${app.getVersion()} is starting on Electron ${process.versions.electron}.`)
  let quitting = false
  confinePages()
  serveApp(async (request) => (await host).handle(request))
  answerRequests(async () => (await background).requests)

  const window = createMainWindow({
    beforeClose: async () => (await background).finishRuns(),
    async onClosed() {
      const { isAlwaysOn, finishRuns } = await background
      await finishRuns()
      if (!(await isAlwaysOn()) && !window.isOpen()) app.quit()
    },
  })
  const quickAsk = createQuickAsk()
  setAppMenu(window.open, quickAsk.open)
  if (!startsHidden()) window.open()

  const host = openProfile(home)
  const background = host.then(async (opened) => {
    await window.loaded()
    const { startBackground } = await import('./background')
    return startBackground(opened, window, quickAsk)
  })

  async function quit(): Promise<void> {
    log.info('Quitting.')
    window.hide()
    const closed = background.then(({ close }) => close()).catch(log.error)
    await Promise.race([closed, delay(CLOSE_WITHIN_MS)])
    const hostClosed = host.then(({ close }) => close()).catch(log.error)
    await Promise.race([hostClosed, delay(CLOSE_WITHIN_MS)])
    app.exit()
  }

  app.on('before-quit', (event) => {
    event.preventDefault()
    if (!quitting) void quit()
    quitting = true
  })
  // Electron quits with its last window unless somebody listens for this.
  app.on('window-all-closed', () => {})
  app.on('activate', () => window.open())
  app.on('second-instance', (_, argv) => {
    if (!argv.includes('--hidden')) window.open()
  })

  try {
    await background
  } catch (error) {
    const detail = messageOf(error)
    log.error(`Zod cannot start. ${detail}`)
    window.hide()
    await dialog.showMessageBox({
      type: 'error',
      title: 'Zod',
      message: 'Zod cannot start',
      detail,
    })
    app.exit(1)
  }
}

async function openProfile(home: string): Promise<Host> {
  const [{ openHost }, options] = await Promise.all([import('@host/host'), hostOptions(home)])
  return openHost({ ...options, holder: 'app' })
}
