import { ipcMain, type IpcMainInvokeEvent, type WebContents } from 'electron'
import { messageOf } from '@core/util/errors'
import type { Requests, ToPage } from '../preload/api'
import { isOurs } from './pages'

function isTrusted({ senderFrame }: IpcMainInvokeEvent): boolean {
  return senderFrame?.parent === null && isOurs(senderFrame.url)
}

/** A page can ask before main has finished starting, and then waits. */
export function answerRequests(requests: () => Promise<Requests>): void {
  // A failure travels as a value, because Electron puts its own words around a thrown message.
  ipcMain.handle('request', async (event, name: keyof Requests, ...args: unknown[]) => {
    if (!isTrusted(event)) return { error: 'Only the pages of Zod may ask this.' }
    try {
      return { value: await Reflect.apply((await requests())[name], undefined, args) }
    } catch (error) {
      return { error: messageOf(error) }
    }
  })
}

export function send<K extends keyof ToPage>(
  page: WebContents | undefined,
  channel: K,
  ...args: ToPage[K]
): void {
  if (page && !page.isDestroyed() && !page.isCrashed()) page.send(channel, ...args)
}
