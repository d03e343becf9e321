import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { ElectronApplication } from '@playwright/test'
import { onPath, sandboxArgs } from '../../../scripts/machine.js'
import { expect } from './fixtures'
import type { Profile } from './profile'

export const soon = (inMs = 1_000) => ({ kind: 'once', at: Date.now() + inMs }) as const
export const HOURLY = { kind: 'every', everyMs: 3_600_000 } as const

export const statuses = (profile: Profile) => async () =>
  (await profile.rows('runs', { index: 'created' })).map((run) => run.status)

export const windowCount = (app: ElectronApplication) => () =>
  app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length)

/** The bridge page counts too. */
export const pageCount = (app: ElectronApplication) => () =>
  app.evaluate(({ webContents }) => webContents.getAllWebContents().length)

/** As the button in the title bar does. */
export const closeWindows = (app: ElectronApplication) =>
  app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().forEach((one) => one.close()))

export async function killPage(app: ElectronApplication, url: string) {
  const pid = await app.evaluate(
    ({ webContents }, url) =>
      webContents
        .getAllWebContents()
        .find((page) => page.getURL().split('#')[0] === url)!
        .getOSProcessId(),
    url,
  )
  process.kill(pid, 'SIGKILL')
}

/** Starts the app a second time, as a user who wants the window back does. */
export async function launchAgain(app: ElectronApplication, profile: Profile) {
  const program = await app.evaluate(() => process.execPath)
  const second = spawn(program, ['.', ...sandboxArgs], { env: profile.env, stdio: 'ignore' })
  expect(await once(second, 'exit')).toEqual([0, null])
}

/** These tests move the pointer and start desktop services, so they keep off a real desktop. */
export const lacks = (...programs: string[]) =>
  [
    !process.env.XAUTHORITY?.includes('xvfb-run') || !programs.every(onPath),
    `they need xvfb-run, ${programs.join(', ')}`,
  ] as const

/** Answers the system's dialogs in order, and returns a function that gives what they said. */
export async function answerDialogs(app: ElectronApplication, answers: string[]) {
  const shown = await app.evaluateHandle(({ dialog }, labels) => {
    const details: string[] = []
    const showMessageBox = async ({ detail, buttons }: { detail: string; buttons: string[] }) => ({
      response: buttons.indexOf(labels[details.push(detail) - 1]!),
    })
    Object.assign(dialog, { showMessageBox })
    return details
  }, answers)
  return () => shown.jsonValue()
}
