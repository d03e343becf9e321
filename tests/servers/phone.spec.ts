// The app on a server, through Caddy's HTTPS, in browsers that are really closed and opened again.
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import puppeteer from 'puppeteer-core'
import { findChromium } from '../../scripts/machine.js'
import { messageField } from '../e2e/support/chat'
import { test as base, expect, pairScreen, storedIn } from '../e2e/support/daemon'
import { openDrawer } from '../e2e/support/drawer'
import { expectFits, PHONE, tab } from '../e2e/support/phone'
import { tempFolder } from '../support/folder'
import { findProgram } from '../support/program'
import { startCaddy } from './support/caddy'

const TASK = 'Write the note'

interface Server {
  url: string
  browserFolder: string
  onEnd(cleanup: () => unknown): void
  /** Resolves once the task has come due again with no browser open, and a run of it waits. */
  runAlone(): Promise<void>
  note(): string | undefined
}

const test = base.extend<{ server: Server }>({
  async server({ daemon, profile, provider }, use) {
    const cleanups: (() => unknown)[] = []
    const onEnd = (cleanup: () => unknown) => void cleanups.unshift(cleanup)
    const folder = tempFolder(onEnd)
    const notePath = join(folder, 'notes', 'note.txt')
    mkdirSync(join(folder, 'notes'))
    await profile.zod('folder', 'add', join(folder, 'notes'))
    const write = { name: 'write_file', arguments: { path: 'note.txt', content: 'Written' } }
    provider.answer(({ toolResults }) => (toolResults[0] ? 'Noted.' : { toolCalls: [write] }))

    const caddy = await startCaddy(daemon.port)
    onEnd(caddy.close)
    await daemon.start(`--public-url=${caddy.url}`)
    await expect.poll(caddy.log).toContain('certificate obtained')
    await use({
      url: caddy.url,
      browserFolder: join(folder, 'browser'),
      onEnd,
      async runAlone() {
        const dueAt = async () => (await profile.rows('progress'))[0]!.nextDueAt
        await expect.poll(dueAt).toBeGreaterThan(Date.now() + 2_000)
        await expect.poll(() => profile.rows('runs', { index: 'expiry' })).toHaveLength(1)
        await profile.zod('pause')
      },
      note: () => (existsSync(notePath) ? readFileSync(notePath, 'utf8') : undefined),
    })
    for (const cleanup of cleanups) await cleanup()
  },
})

test('a phone pairs, makes a task, comes back, approves, and is revoked', async ({
  server,
  daemon,
  profile,
}) => {
  async function openBrowser() {
    const browser = await chromium.launchPersistentContext(server.browserFolder, {
      ...PHONE,
      executablePath: findChromium(),
      args: ['--ignore-certificate-errors'],
    })
    server.onEnd(() => browser.close())
    return browser
  }

  let browser = await openBrowser()
  let page = await daemon.pair('Phone', browser)
  expect(await browser.cookies()).toMatchObject([
    { name: expect.stringMatching(/^__Host-/), httpOnly: true, secure: true },
  ])
  const { begin, field, save } = await openDrawer(page)
  await begin(TASK)
  await field('When').fill('every 2 seconds')
  await expectFits(page, 'form')
  await save()
  await browser.close()
  await server.runAlone()

  browser = await openBrowser()
  page = await browser.newPage()
  await page.goto(server.url)
  await messageField(page).fill('A private draft')
  await tab(page, 'Activity').tap()
  await expect(page.getByRole('main').getByText(TASK).first()).toBeVisible()
  await tab(page, 'Inbox').tap()
  expect(server.note()).toBeUndefined()
  await page.getByRole('button', { name: 'Allow once' }).tap()
  await tab(page, 'Activity').tap()
  await expect(page.getByRole('main').getByText('Noted.')).toBeVisible()
  expect(server.note()).toBe('Written')

  expect((await storedIn(page)).text).toContain('A private draft')
  await profile.zod('devices', 'revoke', 'Phone')
  await expect(pairScreen(page)).toBeVisible()
  await expectFits(page, 'pairing')
  await expect(page.locator('body')).not.toContainText(TASK)
  expect((await storedIn(page)).text).not.toContain('A private draft')
  expect(await browser.cookies()).toEqual([])
})

// Playwright sends commands that Firefox ESR does not have yet, so Puppeteer drives it.
test('Firefox pairs, makes a task, comes back, approves, and is revoked', async ({
  server,
  profile,
  serve,
}) => {
  // Loopback bypasses a proxy, so all that Firefox would fetch by itself ends here.
  const { port } = await serve((_request, response) => response.writeHead(502).end())
  async function open(url: string) {
    const browser = await puppeteer.launch({
      browser: 'firefox',
      executablePath: findProgram('firefox-esr'),
      userDataDir: server.browserFolder,
      acceptInsecureCerts: true,
      defaultViewport: PHONE.viewport,
      extraPrefsFirefox: {
        'network.proxy.type': 1,
        'network.proxy.http': '127.0.0.1',
        'network.proxy.http_port': port,
        'network.proxy.ssl': '127.0.0.1',
        'network.proxy.ssl_port': port,
        'network.proxy.failover_direct': false,
        'network.proxy.allow_bypass': false,
        'network.trr.mode': 5,
        'network.dns.disablePrefetch': true,
        'network.captive-portal-service.enabled': false,
        'network.connectivity-service.enabled': false,
        'dom.push.connection.enabled': false,
      },
    })
    const close = async () => void (browser.connected && (await browser.close()))
    server.onEnd(close)
    const page = await browser.newPage()
    await page.goto(url)
    const find = (xpath: string) => page.locator(`::-p-xpath(${xpath})`)
    const text = () => page.evaluate(() => document.body.innerText).catch(() => '')
    return {
      close,
      text,
      shows: (wanted: string) => expect.poll(text).toContain(wanted),
      press: (name: string) =>
        find(
          `//button[@aria-label="${name}" or starts-with(normalize-space(), "${name}")]`,
        ).click(),
      fill: (label: string, value: string) =>
        find(`//*[@id=//label[normalize-space()="${label}"]/@for]`).fill(value),
    }
  }

  let app = await open(JSON.parse(await profile.zod('pair', '--json')).url)
  await app.press('Pair')
  await app.press('Scheduler')
  await app.press('New task')
  await app.fill('Prompt', TASK)
  await app.fill('When', 'every 2 seconds')
  await app.press('Save')
  await app.shows('Runs on the server')
  await app.close()
  await server.runAlone()

  app = await open(server.url)
  await app.press('Activity')
  await app.shows(TASK)
  await app.press('Inbox')
  expect(server.note()).toBeUndefined()
  await app.press('Allow once')
  await app.press('Activity')
  await app.shows('Noted.')
  expect(server.note()).toBe('Written')

  await profile.zod('devices', 'revoke', 'Firefox on Linux')
  await app.shows('Pair this device')
  expect(await app.text()).not.toContain(TASK)
})
