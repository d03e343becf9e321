// What this machine has for running the desktop app and the browser tests.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import which from 'which'

const require = createRequire(import.meta.url)
const run = promisify(execFile)
const PATIENCE_MS = 5_000

export const onPath = (name) => which.sync(name, { nothrow: true })

export const hasDisplay =
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)

/** Chromium's sandbox refuses to start for root. */
export const sandboxArgs = process.getuid?.() === 0 ? ['--no-sandbox'] : []

/** A download may take minutes, so it is given up only when its server does not answer at all. */
async function downloadElectron() {
  const giveUp = new AbortController()
  const download = run(process.execPath, [require.resolve('electron/install.js')], {
    signal: giveUp.signal,
  })
  const watch = async () => {
    await sleep(1_000, null, { signal: giveUp.signal })
    // Node's fetch would not go through the proxy.
    if (!process.env.ELECTRON_GET_USE_PROXY) {
      const server = process.env.ELECTRON_MIRROR ?? 'https://github.com/electron/electron/releases'
      await fetch(server, { method: 'HEAD', signal: AbortSignal.timeout(PATIENCE_MS) })
    }
    console.log('Downloading Electron, which happens only once.')
    await download
  }
  await Promise.race([download, watch()]).finally(() => giveUp.abort())
}

/** Gives `{ path }`, after downloading Electron if need be, or `{ problem }`. */
export async function findElectron() {
  try {
    if (!process.env.ELECTRON_OVERRIDE_DIST_PATH) await downloadElectron()
  } catch {
    return { problem: "Electron's binary could not be downloaded" }
  }
  const path = require('electron')
  try {
    await run(path, ['-e', '0'], { env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } })
    return { path }
  } catch (error) {
    return {
      problem: `Electron does not start (${(error.stderr || error.message).split('\n')[0]})`,
    }
  }
}

export function findChromium() {
  const { chromium } = require('@playwright/test')
  return [
    process.env.CHROMIUM_PATH,
    ...['chromium', 'chromium-browser', 'google-chrome'].map(onPath),
    chromium.executablePath(),
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  ].find((path) => path && existsSync(path))
}
