// An Electron app with nothing in it: a tray with `--hidden`, otherwise one blank window.
import { app, BrowserWindow, Menu, nativeImage, Tray } from 'electron'

app.setPath('userData', `${process.env.ZOD_HOME}/empty`)
app.on('window-all-closed', () => {})
app.whenReady().then(() => {
  if (!process.argv.includes('--hidden')) {
    const window = new BrowserWindow({ width: 1200, height: 800 })
    return window.loadURL('data:text/html,<textarea></textarea>')
  }
  globalThis.tray = new Tray(
    nativeImage.createFromBitmap(Buffer.alloc(1024), { width: 16, height: 16 }),
  )
  globalThis.tray.setContextMenu(Menu.buildFromTemplate([{ role: 'quit' }]))
})
