import { join } from 'node:path'
import { app, dialog } from 'electron'
import type { AppContext } from '@core/store/transact'
import { messageOf } from '@core/util/errors'
import type { Settings } from '@core/schema'
import { runNow } from '@core/actions/runs'
import { sendChat } from '@core/actions/chat'
import { readSettings, updateSettings } from '@core/store/settings'
import type { Requests } from '../preload/api'
import { logFile } from './log'
import { launchesAtLogin, loginNeedsApproval, setLaunchAtLogin, startsHidden } from './login-item'
import { showLog } from './menu'
import { notificationFailure } from './notifications'
import type { QuickAsk } from './quick-ask'
import type { Runner } from './runner'
import type { TrayActions } from './tray-menu'
import { checkForUpdate, updateUrl } from './update'
import type { MainWindow } from './window'

/** What the user can ask of main, from a page or from the tray. */
export interface Controls {
  requests: Requests
  actions: TrayActions
  isAlwaysOn(settings: Settings): boolean
}

interface Options {
  ctx: AppContext
  runner: Runner
  window: MainWindow
  quickAsk: QuickAsk
  /** Something changed that is not in the store. */
  onChange(): void
}

/** An AppImage's files are in a mount that changes with each start. */
const commandPath = (): string | null =>
  app.isPackaged && !process.env.APPIMAGE
    ? join(process.resourcesPath, 'bin', process.platform === 'win32' ? 'zod.cmd' : 'zod')
    : null

export function createControls({ ctx, runner, window, quickAsk, onChange }: Options): Controls {
  let onForThisStart = startsHidden()
  const isAlwaysOn = (settings: Settings): boolean => onForThisStart || settings.alwaysOn

  const requests: Requests = {
    status: async () => ({
      alwaysOn: isAlwaysOn(await readSettings(ctx.store)),
      lastTickAt: runner.lastTickAt(),
      nextWakeAt: runner.nextWakeAt(),
      quickAskShortcut: quickAsk.shortcut,
      notificationFailure: notificationFailure(),
      loginNeedsApproval: loginNeedsApproval(),
      command: commandPath(),
      canCheckForUpdate: !!updateUrl,
      logFile: logFile(),
      version: `Zod ${app.getVersion()}, Electron ${process.versions.electron}`,
    }),
    async setAlwaysOn(alwaysOn) {
      onForThisStart = false
      await updateSettings(ctx.store, { alwaysOn, alwaysOnOffered: true })
      // Without always-on, tasks run only while the window is open.
      if (!alwaysOn && !window.isOpen()) window.open({ page: 'settings', section: 'background' })
    },
    launchesAtLogin: async () => launchesAtLogin(),
    setLaunchAtLogin: (on) => setLaunchAtLogin(on).finally(onChange),
    checkForUpdate,
    showLog: async () => showLog(),
    async quickAsk(text) {
      const run = await sendChat(ctx, { text })
      runner.start(run.id)
      window.open({ page: 'chat', sessionId: run.sessionId ?? undefined })
    },
  }

  /** The tray has nowhere to show a failure but a dialog. */
  function attempt(action: Promise<unknown>): void {
    action.catch((error) => dialog.showMessageBox({ type: 'error', message: messageOf(error) }))
  }

  const actions: TrayActions = {
    open: window.open,
    quickAsk: quickAsk.open,
    runNow: (taskId) => attempt(runNow(ctx, taskId)),
    pauseUntil: (pausedUntil) => attempt(updateSettings(ctx.store, { pausedUntil })),
    setAlwaysOn: (on) => attempt(requests.setAlwaysOn(on)),
    setLaunchAtLogin: (on) => attempt(requests.setLaunchAtLogin(on)),
  }

  return { requests, actions, isAlwaysOn }
}
