import { BrowserWindow, nativeTheme, type WebContents } from 'electron'
import type { Destination } from '@core/schema/destination'
import { send } from './ipc'
import { log } from './log'
import { addContextMenu } from './menu'
import { appFile, ORIGIN, webPreferences } from './pages'
import { lastPlace, savePlace } from './window-place'

export interface MainWindow {
  open(destination?: Destination): void
  /** Also while the window is hidden and finishing its runs. */
  page(): WebContents | undefined
  isOpen(): boolean
  loaded(): Promise<void>
  hide(): void
}

interface Options {
  /** The window is hidden by now, and its page lives until this resolves. */
  beforeClose(): Promise<void>
  onClosed(): void
}

// A page that crashes while loading would otherwise be reloaded as fast as the machine can.
const RELOAD_DELAY_MS = 500

export const canvasColor = (): string => (nativeTheme.shouldUseDarkColors ? '#111214' : '#fafafa')

export function createMainWindow({ beforeClose, onClosed }: Options): MainWindow {
  let window: BrowserWindow | undefined
  let loaded: Promise<void> = Promise.resolve()
  let closing = false

  function create(): BrowserWindow {
    const { bounds, maximized } = lastPlace()
    const created = new BrowserWindow({
      ...bounds,
      minWidth: 640,
      minHeight: 480,
      title: 'Zod',
      icon: appFile('resources/icon.png'),
      backgroundColor: canvasColor(),
      autoHideMenuBar: true,
      // The page is a runner, and has a lease to renew even when it cannot be seen.
      webPreferences: { ...webPreferences(), backgroundThrottling: false },
    })
    const load = (): void => {
      if (!created.isDestroyed()) loaded = created.loadURL(`${ORIGIN}/`).catch(log.warn)
    }
    load()
    if (maximized) created.maximize()
    addContextMenu(created.webContents)
    created.webContents.on('render-process-gone', (_, { reason }) => {
      log.warn(`The window's page ended (${reason}). Loading it again.`)
      setTimeout(load, RELOAD_DELAY_MS)
    })
    created.on('close', (event) => {
      event.preventDefault()
      void close(created)
    })
    created.on('closed', () => {
      window = undefined
      onClosed()
    })
    return created
  }

  async function close(closed: BrowserWindow): Promise<void> {
    closing = true
    hide()
    await beforeClose().catch(log.error)
    if (closing) closed.destroy()
  }

  function hide(): void {
    if (!window?.isVisible()) return
    savePlace(window)
    window.hide()
  }

  return {
    open(destination) {
      closing = false
      window ??= create()
      if (window.isMinimized()) window.restore()
      window.show()
      if (destination) void loaded.then(() => send(window?.webContents, 'navigate', destination))
    },
    hide,
    loaded: () => loaded,
    page: () => window?.webContents,
    isOpen: () => window !== undefined && !closing,
  }
}
