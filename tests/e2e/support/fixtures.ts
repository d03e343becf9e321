import { mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { _electron, test as base, expect } from '@playwright/test'
import type { BrowserContext, ElectronApplication, Page } from '@playwright/test'
import { sandboxArgs } from '../../../scripts/machine.js'
import { startProvider, type Script, type TestProvider } from '../../support/provider'
import { listen } from '../../support/site'
import { openProfile, type Profile } from './profile'
import { freePort, startWeb } from './web'

export { expect }

interface Fixtures {
  /** With `test.use({ demo: true })` no provider is set, and the demo answers. */
  demo: boolean
  /** The default provider. `answer` replaces its script. */
  provider: TestProvider & { answer(script: Script): void }
  profile: Profile
  /** Starts a site on loopback that lasts as long as the test. */
  serve: typeof listen
  /** A running `zod web`. It can be stopped, and started again at the same address. */
  web: {
    url: string
    origin: string
    /** A new tab, by default in the test's own browser. */
    open(context?: BrowserContext): Promise<Page>
    stop(signal?: NodeJS.Signals): Promise<void>
    start(program?: string): Promise<void>
  }
  /** A tab of browser mode that owns the profile. */
  app: Page
  /** Starts the desktop app on the profile. What is still running is killed after the test. */
  launch(options?: { args?: string[]; env?: Record<string, string> }): Promise<ElectronApplication>
}

export const test = base.extend<Fixtures>({
  demo: [false, { option: true }],

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
  async provider({}, use) {
    let script: Script = () => 'Hello from the test provider.'
    const provider = await startProvider((request, index) => script(request, index))
    await use({ ...provider, answer: (next) => (script = next) })
    await provider.close()
  },

  // eslint-disable-next-line no-empty-pattern -- As above.
  async serve({}, use) {
    const sites: ReturnType<typeof listen>[] = []
    await use((listener) => (sites[sites.length] = listen(listener)))
    for (const site of await Promise.all(sites)) await site.close()
  },

  async profile({ provider, demo }, use) {
    const home = mkdtempSync(join(tmpdir(), 'zod-'))
    await use(openProfile(home, demo ? {} : provider.env))
    // A killed app's children write a moment longer, and only this `rm` looks again when it retries.
    await rm(home, { recursive: true, force: true, maxRetries: 5 })
  },

  async web({ profile, context }, use) {
    const port = await freePort()
    let server = await startWeb(profile.env, port)
    await use({
      url: server.url,
      origin: new URL(server.url).origin,
      async open(browser = context) {
        const page = await browser.newPage()
        await page.goto(server.url)
        return page
      },
      stop: (signal) => server.stop(signal),
      start: async (program) => void (server = await startWeb(profile.env, port, program)),
    })
    await server.stop()
  },

  async app({ web, profile }, use) {
    const page = await web.open()
    await expect.poll(profile.hasRunner).toBe(true)
    await use(page)
  },

  async launch({ profile }, use) {
    const running = new Set<ReturnType<ElectronApplication['process']>>()
    await use(async ({ args = [], env } = {}) => {
      const app = await _electron.launch({
        executablePath: createRequire(import.meta.url)('electron'),
        args: ['.', ...sandboxArgs, ...args],
        env: { ...profile.env, ...env },
      })
      const child = app.process()
      running.add(child.once('exit', () => running.delete(child)))
      return app
    })
    for (const child of running) child.kill('SIGKILL')
    await expect.poll(() => running.size).toBe(0)
  },
})

/** The desktop app's main window. Playwright also counts the bridge page as a window. */
export async function windowOf(app: ElectronApplication) {
  const find = () =>
    app.windows().find((page) => /^app:\/\/zod\/(index\.html)?(#|$)/.test(page.url()))
  await expect.poll(() => find() !== undefined).toBe(true)
  return find()!
}
