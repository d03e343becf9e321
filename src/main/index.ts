import { mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { app } from 'electron'
import { defaultHome } from '@host/base/paths'
import { startLog } from './log'
import { registerScheme } from './protocol'
import { start } from './start'

// A login item cannot set the environment, so it names its profile with a switch.
const home = resolve(app.commandLine.getSwitchValue('home') || defaultHome(process.env))
// Chromium makes dozens of files, which would bury the few that a user may need to find.
app.setPath('userData', join(home, 'electron'))

// It holds keys, so it is made before Chromium can make it open to others.
mkdirSync(home, { recursive: true, mode: 0o700 })

// The lock lies in the user data, so there is one instance for each profile.
if (app.requestSingleInstanceLock()) {
  startLog(home)
  registerScheme()
  // Windows shows notifications only under the id that the installer gave the shortcut.
  if (process.platform === 'win32') app.setAppUserModelId('app.zod.desktop')
  void app.whenReady().then(() => start(home))
} else {
  app.quit()
}
