import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from '@playwright/test'
import { runNow } from '@core/actions/runs'
import { readSettings } from '@core/store/settings'
import { everythingArchived, everythingIn } from '../support/archive'
import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

const schedule = { kind: 'every', everyMs: 86_400_000 } as const
const useHere = (page: Page) => page.getByRole('button', { name: 'Use Zod here' })

async function goTo(page: Page, words: string, result: string | RegExp) {
  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('combobox', { name: 'Search' }).fill(words)
  await page.getByRole('option', { name: result }).click()
}

test('a profile moves from the command line to a browser, and on to another', async ({
  web,
  profile,
  provider,
  browser,
}) => {
  // A run that is under way moves too, though its lease stays behind.
  provider.answer((_, index) => (index === 0 ? { stall: true } : 'Done.'))
  await profile.addTask({ name: 'Cut off', prompt: 'Hi', schedule })
  const command = spawn(process.execPath, ['bin/zod.js', 'task', 'run', 'Cut off'], {
    env: profile.env,
  })
  await expect.poll(() => provider.requests).toHaveLength(1)
  command.kill('SIGKILL')
  await once(command, 'exit')

  await profile.zod('task', 'add', '--name', 'Early', '--prompt', 'Hi', '--at', 'in 3 seconds')
  const first = await web.open()
  await expect(useHere(first)).toBeVisible()
  await expectAccessible(first)
  await useHere(first).click()
  await expect
    .poll(() => profile.rows('runs'))
    .toMatchObject([{ status: 'done' }, { status: 'done' }])

  const elsewhere = await browser.newContext()
  const second = await web.open(elsewhere)
  await expect(useHere(second)).toBeVisible()
  for (const key of ['Enter', 'Escape']) await second.keyboard.press(key)
  await expect(second.getByRole('button', { name: 'Scheduler' })).toBeHidden()
  await useHere(second).click()
  await expect(useHere(first)).toBeVisible()

  const drawer = await openDrawer(second)
  await expect(drawer.row('Early')).toBeVisible()
  await expect.poll(profile.hasRunner).toBe(true)
  await profile.addTask({ name: 'Later', prompt: 'Hi', schedule })
  await expect(drawer.row('Later')).toBeVisible()

  await useHere(first).click()
  await expect((await openDrawer(first)).row('Later')).toBeVisible()
  expect(provider.requests).toHaveLength(3)
  await elsewhere.close()
})

test('search, restore and recovery keep one profile whole', async ({
  app,
  web,
  profile,
  provider,
  context,
}) => {
  provider.answer(() => 'Le café de 東京 ouvre demain.')
  const task = await profile.addTask({ name: 'Kept', prompt: 'Report', schedule })
  await runNow(profile, task.id)
  await expect.poll(() => profile.zod('search', 'cafe')).toContain('ouvre demain')

  await test.step('a hit opens at its message', async () => {
    await goTo(app, 'cafe 東京', /ouvre demain/)
    await expect(app.getByRole('main').getByText('ouvre demain')).toBeInViewport()
  })

  await test.step('a restore undoes later changes, with no reload', async () => {
    await goTo(app, 'data', /Data/)
    await app.getByRole('button', { name: 'Back up now' }).click()
    const made = app.getByRole('listitem').filter({ hasText: 'Made by you' })
    await expect(made).toBeVisible()
    await app.getByLabel('Keep run history').selectOption('For ever')
    await expect.poll(() => readSettings(profile.store)).toMatchObject({ keepRunsDays: null })
    await expectAccessible(app)

    await made.getByRole('button').click()
    await app.getByRole('dialog').getByRole('button', { name: 'Restore' }).click()
    await app.getByRole('dialog').getByRole('button', { name: 'Done' }).click()
    await expect(app.getByText('Before a restore or takeover')).toBeVisible()
    await expect(app.getByLabel('Keep run history')).toHaveValue('90')
  })

  await expect.poll(profile.hasRunner).toBe(true)
  const before = await everythingIn(profile.store)

  await test.step('a deleted archive is filled again', async () => {
    await web.stop()
    rmSync(join(profile.home, 'zod.sqlite'))
    await web.start()
    await expect.poll(() => everythingArchived(profile.home)).toEqual(before)
  })

  await test.step("the browser's discarded storage is loaded again", async () => {
    const devtools = await context.newCDPSession(app)
    await app.goto('about:blank')
    await devtools.send('Storage.clearDataForOrigin', { origin: web.origin, storageTypes: 'all' })
    await app.goto(web.url)
    await useHere(app).click()
    await expect((await openDrawer(app)).row('Kept')).toBeVisible()
    expect(await everythingIn(profile.store)).toEqual(before)
    expect(provider.requests).toHaveLength(1)
  })
})
