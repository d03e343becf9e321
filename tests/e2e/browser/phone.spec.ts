import { saveHarness } from '@core/harness/save'
import { updateSettings } from '@core/store/settings'
import { expectAccessible } from '../support/axe'
import { conversation, messageField, say, sidebar } from '../support/chat'
import { drawerOf, openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'
import { expectFits, PHONE, tab } from '../support/phone'

test.use({ ...PHONE, reducedMotion: 'reduce' })

const schedule = { kind: 'every', everyMs: 6 * 3_600_000 } as const
const LONG = 'Compare the quarterly invoices of every supplier with their contracts'
const UNBROKEN = `https://example.com/${'a1b2c3d4'.repeat(12)}`
const WIDE = `Prices **rose** at ${UNBROKEN}

| Supplier | January | February | March | April | May | June |
| - | - | - | - | - | - | - |
| Northern Paper | 1,200.00 | 1,310.50 | 1,280.00 | 1,410.25 | 1,395.00 | 1,502.75 |

\`\`\`js
const total = invoices.filter((invoice) => invoice.paid).reduce((sum, { amount }) => sum + amount, 0)
\`\`\``

test('every screen fits a phone and is accessible, with long content', async ({
  app,
  profile,
  provider,
}) => {
  const press = (name: string | RegExp) => app.getByRole('button', { name }).first().tap()
  async function look(screen: string, text: string | RegExp) {
    await expect(app.getByText(text).filter({ visible: true }).first()).toBeVisible()
    await expectFits(app, screen)
    await expectAccessible(app, screen)
  }

  await look('welcome', 'What should Zod take care of?')
  const fetching = { name: 'fetch_url', arguments: { url: UNBROKEN } }
  provider.answer(({ prompt }) => (prompt.includes('Fetch') ? { toolCalls: [fetching] } : WIDE))
  await profile.run((await profile.addTask({ name: LONG, prompt: LONG, schedule })).id)
  await profile.run(
    (await profile.addTask({ name: `Fetch. ${LONG}`, prompt: 'Fetch', schedule })).id,
  )
  const steps = [
    { kind: 'agent', name: 'collect', prompt: LONG },
    { kind: 'agent', name: 'summarise', prompt: '{{previous}}' },
  ] as const
  await saveHarness(profile, { name: LONG, description: LONG, steps: [...steps] })

  await say(app, `${LONG} ${UNBROKEN.replace('example.com', 'example.org')}`)
  await look('chat', 'test-model ·')
  await expect(tab(app, 'Inbox')).toHaveText(/Inbox\s*1/)
  await tab(app, 'Inbox').tap()
  await look('inbox', 'Waiting for your approval')
  await tab(app, 'Activity').tap()
  await look('activity', 'Prices rose')
  await press(/Prices rose/)
  await look('run', 'Timeline')
  await app.goBack()

  const { drawer, row, button } = await openDrawer(app)
  await look('tasks', 'Review')
  await row(LONG).getByRole('button', { name: LONG }).tap()
  await look('task', 'Prompt')
  await button('Task actions').tap()
  await app.getByRole('menuitem', { name: 'Edit' }).tap()
  await look('form', 'Edit task')
  const folded = drawer.locator('.divide-y').getByRole('button', { expanded: false })
  while ((await folded.count()) > 0) await folded.first().tap()
  await look('form-unfolded', 'Edit task')
  await expect(button('Save')).toBeInViewport({ ratio: 1 })

  await updateSettings(profile.store, { theme: 'dark' })
  await button('Cancel').tap()
  await tab(app, 'Menu').tap()
  await look('menu', 'From tasks')
  await press('Search')
  await look('search', 'New task')
  await app.goBack()
  await press('Harnesses')
  await press(/^Compare/)
  await look('harness', 'Description')
  for (const page of ['Memory', 'Usage']) {
    await tab(app, 'Menu').tap()
    await sidebar(app).getByRole('button', { name: page }).tap()
    await look(page, page)
  }
  await tab(app, 'Menu').tap()
  await press('Settings')
  await expect(app.getByRole('button', { name: 'General' })).toBeVisible()
  const sections = app.getByRole('navigation', { name: 'Settings sections' }).getByRole('button')
  for (const section of await sections.all()) {
    await section.tap()
    await expect(app.getByRole('heading', { level: 2 }).first()).toBeVisible()
    await look(`settings-${await section.innerText()}`, 'Settings')
  }
  await press('Models')
  await press(/^Edit/)
  await look('provider', 'Effort')
})

test('Back closes what is on top, and a reload stays where it was', async ({
  app,
  web,
  profile,
}) => {
  const task = await profile.addTask({ name: 'Digest', prompt: 'Sum up', schedule })
  const run = await profile.run(task.id)
  const drawer = drawerOf(app)
  const heading = drawer.getByRole('heading', { level: 2 })

  await tab(app, 'Activity').tap()
  const { row, button, field } = await openDrawer(app)
  await row('Digest').getByRole('button', { name: 'Digest' }).tap()
  await button('Task actions').tap()
  await app.getByRole('menuitem', { name: 'Delete' }).tap()
  await expect(app.getByRole('dialog')).toBeVisible()
  await app.goBack()
  await expect(app.getByRole('dialog')).toBeHidden()
  await expect(heading).toHaveText('Digest')

  await button('Task actions').tap()
  await app.getByRole('menuitem', { name: 'Edit' }).tap()
  await expect(app).toHaveURL(`${web.origin}/#/tasks/${task.id}/edit?over=/activity`)
  await app.evaluate(() => localStorage.clear())
  await app.reload()
  await expect(field('Prompt')).toHaveValue('Sum up')
  await button('Save').tap()
  await expect(app).toHaveURL(`${web.origin}/#/tasks?over=/activity`)
  await app.goBack()
  await expect(drawer).toBeHidden()
  await expect(app.getByRole('heading', { name: 'Activity' })).toBeVisible()

  await tab(app, 'Scheduler').tap()
  await button('New task').tap()
  await field('Prompt').fill('Half a thought')
  await app.reload()
  await expect(field('Prompt')).toHaveValue('Half a thought')

  // A link to a run, in a tab with no history.
  const other = await app.context().newPage()
  await other.goto(`${web.origin}/#/runs/${encodeURIComponent(run.id)}`)
  await drawerOf(other)
    .getByRole('button', { name: /session/i })
    .tap()
  await expect(conversation(other)).toContainText('Hello from the test provider.')
  await other.reload()
  await expect(conversation(other)).toContainText('Hello from the test provider.')
  await other.goBack()
  await expect(drawerOf(other)).toContainText('Timeline')
  await other.goBack()
  await expect(messageField(other)).toBeVisible()
  await expect(other).toHaveURL(`${web.origin}/`)
})

test('Enter makes a new line, and the chat bar stays above the keyboard', async ({ app }) => {
  await expect(messageField(app)).not.toBeFocused()
  await messageField(app).tap()
  await app.keyboard.type('One\nTwo')
  await expect(messageField(app)).toHaveValue('One\nTwo')

  // What iOS does: the page keeps its height, and only a part of it can be seen.
  await app.evaluate(() => {
    Object.defineProperties(visualViewport, { height: { value: 500 }, offsetTop: { value: 40 } })
    visualViewport!.dispatchEvent(new Event('resize'))
  })
  await expect(tab(app, 'Inbox')).toBeHidden()
  const send = (await app.getByRole('button', { name: 'Send' }).boundingBox())!
  expect(send.y + send.height).toBeLessThanOrEqual(540)
  expect(send.y).toBeGreaterThan(470)
  expect(send.height).toBeGreaterThanOrEqual(40)
})

test('it can be installed, and only its manifest and icons need no cookie', async ({
  web,
  playwright,
  launchOptions,
  request,
}, testInfo) => {
  // Chromium installs nothing from the incognito profile of an ordinary test.
  const browser = await playwright.chromium.launchPersistentContext(
    testInfo.outputPath(),
    launchOptions,
  )
  try {
    const devtools = await browser.newCDPSession(await web.open(browser))
    const problems = async () =>
      (await devtools.send('Page.getInstallabilityErrors')).installabilityErrors
    await expect.poll(problems).toEqual([])
    const { errors, url, data } = await devtools.send('Page.getAppManifest')
    expect(errors).toEqual([])
    const { display, icons } = JSON.parse(data!)
    expect(display).toBe('standalone')
    for (const { src } of icons)
      expect((await request.get(new URL(src, url).href)).headers()['content-type']).toBe(
        'image/png',
      )
    expect((await request.get(`${web.origin}/sw.js`)).status()).toBe(401)
  } finally {
    await browser.close()
  }
})
