import { join } from 'node:path'
import { app, session, shell, type WebContents, type WebPreferences } from 'electron'
import { log } from './log'

/** Chromium files its storage under the origin, so this must never change. */
export const ORIGIN = 'app://zod'

export const appFile = (...parts: string[]): string => join(app.getAppPath(), ...parts)

export const isOurs = (url: string | undefined): boolean => url?.startsWith(`${ORIGIN}/`) ?? false

export const webPreferences = (): WebPreferences => ({
  preload: appFile('out/preload/index.cjs'),
  sandbox: true,
  contextIsolation: true,
  // The spell checker would download its dictionaries, except on macOS.
  spellcheck: process.platform === 'darwin',
})

export async function openExternal(url: string): Promise<void> {
  if (/^(https?|mailto):/i.test(url)) await shell.openExternal(url)
}

/** Pages stay where they are, get no permissions and reach no server but the host. */
export function confinePages(): void {
  const { defaultSession } = session
  const allowed = (permission: string): boolean => permission === 'clipboard-sanitized-write'
  defaultSession.setPermissionCheckHandler((_, permission) => allowed(permission))
  defaultSession.setPermissionRequestHandler((_, permission, answer) => answer(allowed(permission)))
  defaultSession.setSpellCheckerLanguages([])
  defaultSession.webRequest.onBeforeRequest(
    { urls: ['http://*/*', 'https://*/*', 'ws://*/*', 'wss://*/*', 'file:///*'] },
    (_, answer) => answer({ cancel: true }),
  )
  // A page that is drawn for a watch has a session and rules of its own, and opens no links.
  app.on('web-contents-created', (_, contents) => {
    if (contents.session === defaultSession) confine(contents)
  })
}

function confine(contents: WebContents): void {
  const follow = (url: string): void => void openExternal(url).catch(log.error)
  contents.setWindowOpenHandler(({ url }) => {
    follow(url)
    return { action: 'deny' }
  })
  contents.on('will-frame-navigate', (event) => {
    const isReload = event.isMainFrame && event.url === contents.getURL()
    if (isReload || event.url === 'about:srcdoc') return
    event.preventDefault()
    if (event.isMainFrame) follow(event.url)
  })
}
