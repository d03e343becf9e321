import { mkdirSync, readFileSync } from 'node:fs'
import type { Page } from '@playwright/test'
import { findChromium } from '../../../scripts/machine.js'
import { tempFolder } from '../../support/folder'
import { gate } from '../../support/gate'
import { startRelay } from '../../support/relay'
import { expectAccessible } from '../support/axe'
import { conversation, messageField, say, sidebar } from '../support/chat'
import { expect, pairScreen, storedIn, test } from '../support/daemon'
import { drawerOf, openDrawer } from '../support/drawer'
import { startWeb } from '../support/web'

// Under this name the daemon is not a secure context, as on a private network.
test.use({
  launchOptions: {
    executablePath: findChromium(),
    args: ['--host-resolver-rules=MAP zod.test 127.0.0.1', '--no-proxy-server'],
  },
})

const schedule = { kind: 'every', everyMs: 6 * 3_600_000 } as const
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
const lost = (page: Page) => page.getByText('Connection lost')
const visit = (page: Page, address: string) => page.evaluate((to) => (location.hash = to), address)

test('several browsers see one chat, and what commands change, and any of them can stop it', async ({
  daemon,
  browser,
  profile,
  provider,
}) => {
  await daemon.start()
  const laptop = await daemon.pair('Laptop')
  const more = gate()
  async function* slowly() {
    yield 'The first half, '
    await more.opened
    yield 'and the second.'
  }
  provider.answer(() => ({ text: slowly(), stall: true }))
  await say(laptop, 'Tell me slowly')
  await expect(conversation(laptop)).toContainText('The first half,')
  expect(provider.requests[0]!.messages[0]!.content).toContain('[suggestions]')

  const tablet = await daemon.pair('Tablet', await browser.newContext())
  await sidebar(tablet).getByText('Tell me slowly').click()
  await expect(conversation(tablet)).toContainText('The first half,')
  more.open()
  for (const page of [laptop, tablet])
    await expect(conversation(page)).toContainText('The first half, and the second.')
  await button(tablet, 'Stop').click()
  await expect(button(laptop, 'Stop')).toBeHidden()
  expect(await profile.rows('runs')).toMatchObject([
    { runner: 'daemon', status: 'cancelled', reply: 'The first half, and the second.' },
  ])

  const { drawer, row, runNow, openLastRun } = await openDrawer(laptop)
  await expect(drawer).toContainText('Runs on the server')
  await profile.zod('task', 'add', '--name=Count', '--command=echo one; sleep 600', '--every=6h')
  await runNow('Count')
  await openLastRun('Count')
  await expect(drawer.locator('pre').filter({ hasText: /^one/ })).toBeVisible()
  await openDrawer(tablet)
  await expect(drawerOf(tablet).getByRole('article', { name: 'Count' })).toContainText('Running')
  await profile.zod('task', 'delete', 'Count')
  await expect(drawerOf(tablet).getByRole('article')).toHaveCount(0)
  await expect(row('Count')).toBeHidden()

  const stored = await storedIn(laptop)
  expect(stored.databases).toEqual([])
  expect(stored.text).not.toContain('Tell me')
  await tablet.context().close()
})

test('a lost connection is shown and mends itself, and loses and doubles nothing', async ({
  daemon,
  profile,
  provider,
}) => {
  const relay = await startRelay(daemon.port)
  await daemon.start(`--public-url=${relay.origin}`)
  const page = await daemon.pair('Phone')
  await page.evaluate(() => Object.assign(window, { isFirstLoad: true }))
  const said = async () => (await profile.rows('messages')).filter(({ role }) => role === 'user')
  provider.answer(({ prompt }) => `Heard: ${prompt}`)

  await test.step('a send whose answer is lost, and then the daemon is killed', async () => {
    relay.loseAnswers()
    await say(page, 'Only once')
    await expect.poll(() => profile.rows('runs')).toMatchObject([{ status: 'done' }])
    await daemon.stop('SIGKILL')
    // The socket still looks open, so only the silence tells.
    await expect(lost(page)).toBeVisible()
    await expect(messageField(page)).toHaveValue('Only once')
    await daemon.start()
    await expect(conversation(page)).toContainText('Heard: Only once')
    await expect(lost(page)).toBeHidden()
    await expect(messageField(page)).toHaveValue('')
    expect(await said()).toHaveLength(1)
  })

  await test.step('typing, a save and what happened meanwhile all come through', async () => {
    await messageField(page).fill('Half a thought')
    const { begin, button: inDrawer, row } = await openDrawer(page)
    await begin('Made offline')
    relay.setDown(true)
    relay.cut()
    await expect(lost(page)).toBeVisible()
    await profile.run((await profile.addTask({ name: 'Meanwhile', prompt: 'Hi', schedule })).id)
    relay.setDown(false)
    await inDrawer('Save').click()
    await expect(row('Made offline')).toBeVisible()
    await expect(row('Meanwhile')).toContainText('Heard')
    await expect(messageField(page)).toHaveValue('Half a thought')
    expect(await page.evaluate(() => 'isFirstLoad' in window)).toBe(true)
  })

  await test.step('a phone wakes with dead connections, on which a request hangs too', async () => {
    await page.route('**/api/session', () => {})
    const asked = page.waitForRequest('**/api/session')
    const reopened = page.waitForEvent('websocket')
    relay.cut()
    await asked
    await page.evaluate(() => dispatchEvent(new Event('online')))
    // The second ping comes after the old socket's last deadline.
    let pings = 0
    const socket = await reopened
    socket.on('framesent', ({ payload }) => (pings += Number(String(payload).includes('"status"'))))
    await expect.poll(() => pings).toBeGreaterThan(1)
    await page.unrouteAll()
  })

  await test.step('opened with no server, it waits for one', async () => {
    await page.evaluate(() => navigator.serviceWorker.ready)
    relay.setDown(true)
    relay.cut()
    await page.reload()
    await expect(page.getByText('The server cannot be reached')).toBeVisible()
    relay.setDown(false)
    await expect(messageField(page)).toHaveValue('Half a thought')
  })
  await relay.close()
})

test('every screen works on the plain http of a private network', async ({
  daemon,
  profile,
  provider,
}) => {
  await daemon.start(`--public-url=http://zod.test:${daemon.port}`, '--private-network')
  const page = await daemon.pair('Laptop')
  const errors: Error[] = []
  page.on('pageerror', (error) => errors.push(error))
  expect(await page.evaluate(() => isSecureContext)).toBe(false)

  await test.step('an attachment, and copying', async () => {
    const file = { name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('Tuesday at ten') }
    await page.locator('input[type=file]').first().setInputFiles(file)
    await expect(page.getByText('a.txt')).toBeVisible()
    await say(page, 'When?')
    await expect(conversation(page)).toContainText('Hello from the test provider.')
    expect(provider.requests[0]!.prompt).toContain('Tuesday at ten')
    await button(page, 'Copy').last().click()
    await messageField(page).press('ControlOrMeta+v')
    await expect(messageField(page)).toHaveValue('Hello from the test provider.')
  })

  await test.step('a folder waits for zod confirm', async () => {
    let remove = () => {}
    const folder = `${tempFolder((cleanup) => (remove = cleanup))}/notes`
    mkdirSync(folder)
    await visit(page, '#/settings/tools')
    await page.getByLabel('Folder path').fill(folder)
    const asked = page.getByRole('dialog', { name: 'Let Zod use this folder?' })
    await button(page, 'Add folder').click()
    await asked.getByRole('button', { name: 'Cancel' }).click()
    await expect(page.getByText('That folder was not confirmed')).toBeVisible()
    await button(page, 'Add folder').click()
    const [, ...command] = (await asked.locator('code').innerText()).split(' ')
    await expectAccessible(page, 'confirm')
    expect(await profile.zod(...command, '--yes')).toContain(folder)
    await expect(asked).toBeHidden()
    await expect(page.getByLabel('Folder path')).toHaveValue('')
    expect(await profile.zod('folder', 'list')).toContain(folder)
    remove()
  })

  await test.step('Background, Devices and Diagnostics', async () => {
    await button(page, 'Background').click()
    await expect(page.getByText('Closing every browser changes nothing.')).toBeVisible()
    await expect(page.getByText('only for an https address')).toBeVisible()
    await button(page, 'Devices').click()
    await button(page, 'Pair a device').click()
    await expect(page.getByRole('dialog')).toContainText(`http://zod.test:${daemon.port}/#pair=`)
    await expectAccessible(page, 'invitation')
    await button(page, 'Done').click()
    await button(page, 'Diagnostics').click()
    await expect(page.getByText('zod daemon, on the server')).toBeVisible()
    await button(page, 'Check now').click()
    await expect(page.getByText('Nothing needs fixing.')).toBeVisible()
  })

  await test.step('a backup, an import, an export and a restore', async () => {
    await button(page, 'Data').click()
    await button(page, 'Back up now').click()
    const backup = page.getByRole('listitem').filter({ hasText: 'Made by you' })
    await expect(backup).toBeVisible()
    const chooser = page.waitForEvent('filechooser')
    await page.getByRole('main').getByRole('button', { name: 'Import' }).click()
    const buffer = Buffer.from('tasks: [{ name: Imported, prompt: Go, every: 6h }]')
    await (await chooser).setFiles({ name: 'tasks.yaml', mimeType: 'text/plain', buffer })
    await page.getByRole('dialog').getByRole('button', { name: 'Import' }).click()
    await expect(page.getByRole('dialog')).toBeHidden()
    const saving = page.waitForEvent('download')
    await button(page, 'Export').click()
    const { tables } = JSON.parse(readFileSync(await (await saving).path(), 'utf8'))
    expect(tables).toMatchObject({ tasks: [{ name: 'Imported' }], messages: [{}, {}] })

    await backup.getByRole('button').click()
    await page.getByRole('dialog').getByRole('button', { name: 'Restore' }).click()
    await button(page, 'Done').click()
    const { drawer } = await openDrawer(page)
    await expect(drawer.getByText('Runs on the server')).toBeVisible()
    await expect(drawer.getByText('Imported')).toBeHidden()
  })
  expect(errors).toEqual([])
})

test('a browser goes from zod web to the daemon and back, and loses nothing', async ({
  daemon,
  context,
  profile,
}) => {
  await context.grantPermissions(['notifications'])
  const worker = (page: Page) =>
    page.evaluate(async () => (await navigator.serviceWorker.ready).active!.scriptURL)
  let web = await startWeb(profile.env, daemon.port)
  const old = await context.newPage()
  await old.goto(web.url)
  await expect.poll(profile.hasRunner).toBe(true)
  const first = await profile.addTask({ name: 'From the browser', prompt: 'Hi', schedule })
  await messageField(old).fill('A draft')
  await expect.poll(() => worker(old)).toMatch(/\/sw\.js$/)
  await visit(old, '#/settings/diagnostics')
  await expect(old.getByText('Up to date')).toBeVisible()
  await visit(old, '#/tasks')
  await web.stop()

  // The tab that was open follows by itself, and its old copy of the tasks is not shown.
  await daemon.start('--take-over')
  await expect(pairScreen(old)).toBeVisible()
  await expect.poll(() => worker(old)).toMatch(/\/server-sw\.js$/)
  await old.close()
  await profile.zod('task', 'edit', first.id, '--name=Renamed')
  await profile.zod('task', 'add', '--name=From the server', '--prompt=Hi', '--every=6h')
  const page = await context.newPage()
  await page.goto(/http:\S+/.exec(await profile.zod('web', '--no-open'))![0])
  await expect(messageField(page)).toHaveValue('A draft')
  const { drawer } = await openDrawer(page)
  const names = [/Renamed/, /From the server/]
  for (const name of names) await expect(drawer).toContainText(name)
  expect(await profile.run(first.id)).toMatchObject({ status: 'done', runner: 'daemon' })
  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title }) => title),
    )
  await expect.poll(shown).toEqual(['Renamed'])

  await daemon.stop()
  web = await startWeb(profile.env, daemon.port)
  await button(page, 'Use Zod here').click()
  for (const name of names) await expect(drawer).toContainText(name)
  await expect(drawer).toContainText('Runs while a Zod tab is open')
  await expect.poll(() => worker(page)).toMatch(/\/sw\.js$/)
  await expect.poll(profile.hasRunner).toBe(true)
  expect(await profile.rows('runs')).toHaveLength(1)
  await web.stop()
})
