import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { BrowserContext, Page } from '@playwright/test'
import { messageField } from './chat'
import { test as base, expect } from './fixtures'
import { freePort } from './web'

export { expect }

interface Daemon {
  port: number
  /** Starts `zod daemon --web` on the test's port. With no flags, it has those of the last start. */
  start(...flags: string[]): Promise<void>
  stop(signal?: NodeJS.Signals): Promise<void>
  /** Opens a link of `zod pair` in a new tab, by default of the test's own browser, and pairs. */
  pair(name: string, context?: BrowserContext): Promise<Page>
}

export const test = base.extend<{ daemon: Daemon }>({
  async daemon({ profile, context }, use) {
    const port = await freePort()
    let lastFlags: string[] = []
    let stop: Daemon['stop'] = async () => {}
    await use({
      port,
      async start(...flags) {
        if (flags.length > 0) lastFlags = flags
        const args = ['bin/zod.js', 'daemon', '--web', `--port=${port}`, ...lastFlags]
        const child = spawn(process.execPath, args, { env: profile.env })
        const exited = once(child, 'exit')
        let log = ''
        child.stdout.on('data', (text) => (log += text))
        child.stderr.on('data', (text) => (log += text)).pipe(process.stderr)
        stop = async (signal) => void (child.kill(signal), await exited)
        await expect.poll(() => log).toContain('Zod is ready')
      },
      stop: (signal) => stop(signal),
      async pair(name, browser = context) {
        const page = await browser.newPage()
        await page.goto(JSON.parse(await profile.zod('pair', '--json')).url)
        await page.getByLabel('Name of this device').fill(name)
        await page.getByRole('button', { name: 'Pair', exact: true }).click()
        await expect(messageField(page)).toBeVisible()
        return page
      },
    })
    await stop()
  },
})

export const pairScreen = (page: Page) => page.getByRole('heading', { name: 'Pair this device' })

/** What a browser has stored for the page's origin, apart from the app's own files. */
export const storedIn = (page: Page) =>
  page.evaluate(async () => ({
    databases: (await indexedDB.databases()).map(({ name }) => name),
    text: JSON.stringify({ ...localStorage }),
  }))
