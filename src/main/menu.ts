import { app, Menu, shell, type MenuItemConstructorOptions, type WebContents } from 'electron'
import type { Destination } from '@core/schema/destination'
import { logFile } from './log'

type Item = MenuItemConstructorOptions

const SEPARATOR: Item = { type: 'separator' }

export const showLog = (): void => shell.showItemInFolder(logFile())

export function setAppMenu(open: (destination: Destination) => void, quickAsk: () => void): void {
  const go = (label: string, destination: Destination, accelerator?: string): Item => ({
    label,
    accelerator,
    click: () => open(destination),
  })
  const mac = process.platform === 'darwin'
  const settings = go('Settings…', { page: 'settings' }, 'CmdOrCtrl+,')
  const macMenu: Item[] = [
    { role: 'about' },
    SEPARATOR,
    settings,
    SEPARATOR,
    { role: 'services' },
    SEPARATOR,
    { role: 'hide' },
    { role: 'hideOthers' },
    { role: 'unhide' },
    SEPARATOR,
    { role: 'quit' },
  ]
  const file: Item[] = [
    go('New chat', { page: 'chat' }, 'CmdOrCtrl+N'),
    go('New task', { drawer: 'form' }, 'CmdOrCtrl+Shift+N'),
    { label: 'Quick ask', click: quickAsk },
    SEPARATOR,
    ...(mac ? [] : [settings, SEPARATOR]),
    { role: 'close' },
    ...(mac ? [] : [{ role: 'quit' } as const]),
  ]
  const view: Item[] = [
    go('Scheduler', { drawer: 'tasks' }),
    go('Activity', { page: 'activity' }),
    go('Inbox', { page: 'inbox' }),
    SEPARATOR,
    { role: 'resetZoom' },
    { role: 'zoomIn' },
    { role: 'zoomOut' },
    { role: 'togglefullscreen' },
    SEPARATOR,
    { role: 'reload' },
    { role: 'toggleDevTools', visible: !app.isPackaged, enabled: !app.isPackaged },
  ]
  const help: Item[] = [
    go('Diagnostics', { page: 'settings', section: 'diagnostics' }),
    { label: 'Show log file', click: showLog },
    ...(mac ? [] : [{ role: 'about' } as const]),
  ]
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(mac ? [{ label: app.name, submenu: macMenu }] : []),
      { label: '&File', submenu: file },
      { role: 'editMenu' },
      { label: '&View', submenu: view },
      { role: 'windowMenu' },
      { role: 'help', submenu: help },
    ]),
  )
}

/** Electron shows nothing on a right click by itself. */
export function addContextMenu(page: WebContents): void {
  page.on('context-menu', (_, { isEditable, selectionText, editFlags }) => {
    if (!isEditable && !selectionText) return
    Menu.buildFromTemplate([
      { role: 'cut', visible: isEditable, enabled: editFlags.canCut },
      { role: 'copy', enabled: editFlags.canCopy },
      { role: 'paste', visible: isEditable },
      { role: 'selectAll', visible: isEditable },
    ]).popup()
  })
}
