import { existsSync } from 'node:fs'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { app } from 'electron'
import { InputError } from '@core/util/errors'
import { defaultHome } from '@host/base/paths'

const autostartFile = (): string => join(app.getPath('appData'), 'autostart', 'zod.desktop')

/** What starts this same copy of Zod in the tray. */
function loginCommand(): { path: string; args: string[] } {
  const home = dirname(app.getPath('userData'))
  return {
    // An AppImage runs from a mount that is gone after it quits.
    path: process.env.APPIMAGE ?? process.execPath,
    args: [
      ...(process.defaultApp ? [app.getAppPath()] : []),
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      ...(home === defaultHome({}) ? [] : [`--home=${home}`]),
      '--hidden',
    ],
  }
}

export const startsHidden = (): boolean =>
  app.commandLine.hasSwitch('hidden') ||
  (process.platform === 'darwin' && app.getLoginItemSettings().wasOpenedAtLogin)

export function launchesAtLogin(): boolean {
  if (process.platform === 'linux') return existsSync(autostartFile())
  return app.getLoginItemSettings(loginCommand()).openAtLogin
}

export const loginNeedsApproval = (): boolean =>
  process.platform === 'darwin' && app.getLoginItemSettings().status === 'requires-approval'

export async function setLaunchAtLogin(on: boolean): Promise<void> {
  if (process.platform === 'linux')
    return on ? addAutostart() : rm(autostartFile(), { force: true })
  if (on && process.platform === 'darwin' && !app.isPackaged) {
    throw new InputError('On macOS only the installed app can launch at login.')
  }
  app.setLoginItemSettings({ ...loginCommand(), openAtLogin: on })
}

async function addAutostart(): Promise<void> {
  const { path, args } = loginCommand()
  const entry = [
    '[Desktop Entry]',
    'Type=Application',
    'Name=Zod',
    'Comment=Runs your scheduled tasks from the tray',
    `Exec=${[path, ...args].map(quote).join(' ')}`,
    'Terminal=false',
  ]
  await mkdir(dirname(autostartFile()), { recursive: true })
  await writeFile(autostartFile(), `${entry.join('\n')}\n`)
}

/** A desktop entry is unescaped twice: as a string value, then as a command line. */
function quote(word: string): string {
  const argument = word.replace(/["`$\\]/g, '\\$&').replaceAll('%', '%%')
  return `"${argument.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}"`
}
