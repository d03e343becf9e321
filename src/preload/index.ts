import { contextBridge, ipcRenderer, type IpcRendererEvent } from 'electron'
import type { Destination } from '@core/schema/destination'
import type { Desktop, Requests, ToPage } from './api'

function request<K extends keyof Requests>(name: K): Requests[K] {
  const invoke = async (...args: unknown[]): Promise<unknown> => {
    const answer: { value?: unknown; error?: string } = await ipcRenderer.invoke(
      'request',
      name,
      ...args,
    )
    if (answer.error !== undefined) throw new Error(answer.error)
    return answer.value
  }
  return invoke as Requests[K]
}

function listen<K extends keyof ToPage>(
  channel: K,
  listener: (event: IpcRendererEvent, ...args: ToPage[K]) => void,
): void {
  ipcRenderer.on(channel, (event, ...args) => listener(event, ...(args as ToPage[K])))
}

listen('bridge', ({ ports }) => window.postMessage('bridge', location.origin, ports))

let early: Destination | undefined
let navigate = (destination: Destination): void => void (early = destination)
listen('navigate', (_, destination) => navigate(destination))

contextBridge.exposeInMainWorld('zod', {
  platform: process.platform,
  status: request('status'),
  setAlwaysOn: request('setAlwaysOn'),
  launchesAtLogin: request('launchesAtLogin'),
  setLaunchAtLogin: request('setLaunchAtLogin'),
  showLog: request('showLog'),
  checkForUpdate: request('checkForUpdate'),
  quickAsk: request('quickAsk'),
  onNavigate(listener) {
    navigate = listener
    if (early) listener(early)
  },
} satisfies Desktop)
