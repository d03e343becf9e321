import { BrowserWindow, globalShortcut, screen } from 'electron'
import { log } from './log'
import { addContextMenu } from './menu'
import { ORIGIN, webPreferences } from './pages'
import { canvasColor } from './window'

export interface QuickAsk {
  open(): void
  shortcut: string | null
}

const SHORTCUT = process.platform === 'darwin' ? 'Command+Shift+Space' : 'Ctrl+Shift+Space'
const SIZE = { width: 600, height: 148 }

export function createQuickAsk(): QuickAsk {
  let window: BrowserWindow | undefined

  function open(): void {
    if (window) return window.show()
    const { workArea } = screen.getDisplayNearestPoint(screen.getCursorScreenPoint())
    window = new BrowserWindow({
      ...SIZE,
      x: Math.round(workArea.x + (workArea.width - SIZE.width) / 2),
      y: Math.round(workArea.y + workArea.height / 4),
      title: 'Quick ask',
      frame: false,
      resizable: false,
      alwaysOnTop: true,
      skipTaskbar: true,
      backgroundColor: canvasColor(),
      webPreferences: webPreferences(),
    })
    addContextMenu(window.webContents)
    window.webContents.on('render-process-gone', () => window?.destroy())
    window.on('closed', () => (window = undefined))
    window.loadURL(`${ORIGIN}/quick.html`).catch(log.warn)
  }

  return { open, shortcut: globalShortcut.register(SHORTCUT, open) ? SHORTCUT : null }
}
