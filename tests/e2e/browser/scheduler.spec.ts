import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startProvider } from '../../support/provider'
import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

const schedule = { kind: 'every', everyMs: 86_400_000 } as const

test('a one-time task runs and turns itself off, leaving the chat and its draft alone', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(({ prompt }) => (prompt.startsWith('Hi') ? 'Hello there.' : 'The kettle is on.'))
  const message = app.getByRole('textbox', { name: 'Message' })
  await message.fill('Hi')
  await message.press('Enter')
  await expect(app.getByRole('main')).toContainText('Hello there.')
  await message.fill('Half a thought')

  const { begin, field, row, runNow, save } = await openDrawer(app)
  await begin('Make tea')
  await field('When').fill('in 1 hour')
  await save()
  const [task] = await profile.rows('tasks')
  await profile.addTask({ ...task!, schedule: { kind: 'once', at: Date.now() + 2_000 } })

  await expect(row('Make tea')).toContainText('The kettle is on.')
  await expect(row('Make tea').getByRole('switch')).not.toBeChecked()
  await expect(message).toHaveValue('Half a thought')
  await expect(app.getByRole('main')).toContainText('Hello there.')
  await expect(app.getByRole('main')).not.toContainText('The kettle is on.')

  await row('Make tea').getByRole('switch').click()
  await expect(app.getByRole('alert')).toContainText('no time left')
  await expect(row('Make tea').getByRole('switch')).not.toBeChecked()

  // A result that is delivered to the session on screen spares its draft too.
  await app.getByRole('button', { name: 'Schedule this' }).click()
  await expect(field('Prompt')).toHaveValue('Half a thought')
  await field('Deliver to').selectOption('An existing session')
  await save()
  await runNow('Half a thought')
  await expect(app.getByRole('main')).toContainText(/Hello there.*The kettle is on/s)
  await expect(message).toHaveValue('Half a thought')
})

test('a task can be run, cancelled, turned off, paused and deleted from its row', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(() => ({ text: 'Thinking', stall: true }))
  const { id } = await profile.addTask({ prompt: 'Slow', schedule })
  await profile.put('carryover', { id, note: 'Got as far as page 3.' })
  const { drawer, button, choose, row, runNow } = await openDrawer(app)

  await runNow('Slow')
  await expect(row('Slow')).toContainText('Running')
  await expect(drawer).toContainText('1 of 3 running')
  await expect.poll(() => provider.requests.length).toBe(1)
  await choose('Slow', 'Cancel run')
  await expect(row('Slow')).toContainText('Cancelled')
  await expect.poll(() => provider.requests[0]!.aborted).toBe(true)

  await button('Pause all').click()
  await app.getByRole('menuitem', { name: 'Until I resume' }).click()
  await expect(drawer).toContainText('Paused until you resume')
  await button('Resume').click()
  await row('Slow').getByRole('switch').click()
  await expect(drawer.getByRole('heading', { name: 'Off' })).toBeVisible()
  expect(await profile.rows('progress')).toMatchObject([{ nextDueAt: null }])

  await button('Slow').click()
  await expect(drawer).toContainText('Got as far as page 3.')
  await button('Back').click()
  await choose('Slow', 'Delete')
  await app.getByRole('dialog').getByRole('button', { name: 'Delete' }).click()
  await expect(drawer).toContainText('Nothing is scheduled')
  expect(await profile.rows('tasks')).toEqual([])
})

test('a dead provider, or a spent budget, gives a failed run that names the cause', async ({
  app,
  provider,
  profile,
}) => {
  const { drawer, begin, button, field, row, runNow, save } = await openDrawer(app)
  await begin('Thrifty')
  await button('Budget and deadline').click()
  await field('Tokens a run').fill('20')
  await button('Notifications and webhook').click()
  await field('Post results as').selectOption('Plain JSON')
  await field('Webhook URL').fill(`${provider.baseUrl}/no-such-hook`)
  await save()
  await runNow('Thrifty')
  await expect(row('Thrifty')).toContainText(/Failed.*budget/s)
  expect(provider.requests).toEqual([])
  await button('See the run').click()
  await expect(drawer).toContainText(/Webhook\s*Failed after 1 try.*404/)
  await field('Back').click()
  for (let failures = 2; failures <= 5; failures++) {
    await button('Run now').click()
    await expect(drawer.getByRole('img', { name: 'Last runs' })).toHaveAccessibleName(
      new RegExp(`(Failed.*){${failures}}`),
    )
  }
  await expect(drawer).toContainText('Paused after 5 failed runs')
  await button('Resume').click()
  await expect(drawer.getByRole('switch')).toBeChecked()
  await field('Back').click()

  await provider.close()
  await profile.addTask({ prompt: 'Unlucky', schedule })
  await runNow('Unlucky')
  await expect(row('Unlucky')).toContainText(/Failed.*127\.0\.0\.1/s)
  await expect(drawer.getByRole('heading', { name: 'Needs attention 2' })).toBeVisible()
  await expectAccessible(app)
})

test('a rehearsal writes nothing, and its grants are accepted with one click', async ({
  app,
  provider,
  profile,
}) => {
  const folder = mkdtempSync(join(tmpdir(), 'zod-notes-'))
  const path = join(folder, 'log.txt')
  provider.answer(({ toolResults }) =>
    toolResults.length > 0
      ? 'Logged.'
      : { toolCalls: [{ name: 'write_file', arguments: { path, content: 'hello' } }] },
  )
  const { drawer, begin, button, field, row, save } = await openDrawer(app)
  await begin('Keep a log')
  await button('Model and tools').click()
  await profile.zod('folder', 'add', tmpdir())
  await field('Folder path').fill(folder)
  await button('Add folder').click()
  await expect(
    drawer.getByRole('group', { name: 'Folders' }).getByRole('checkbox', { name: folder }),
  ).toBeChecked()
  await save()
  await button('Rehearse').click()
  const summary = drawer.getByRole('region', { name: 'Rehearsal' })
  await expect(summary).toContainText(/30 tokens.*write_file.*log\.txt/s)
  expect(existsSync(path)).toBe(false)
  expect(await profile.rows('sessions')).toEqual([])

  await button('Accept 1 grant').click()
  await expect(summary).toContainText('Granted')
  await field('Back').click()
  await button('Run now').click()
  await expect(drawer).toContainText('Done just now')
  expect(readFileSync(path, 'utf8')).toBe('hello')

  await button('Take back write_file').click()
  await expect(button('Take back write_file')).toBeHidden()
  await button('Run now').click()
  await field('Back').click()
  await expect(row('Keep a log')).toContainText('Waiting for you')
  await button('Review').click()
  await button('Allow once').click()
  await expect(drawer.getByRole('status')).toHaveText('Done')
  rmSync(folder, { recursive: true })
})

test('a watch shows what it sees, and calls the model only for a change', async ({
  app,
  provider,
}) => {
  const price = { kettle: 49 }
  const shop = await startProvider(undefined, { '/price': price })
  const { begin, button, field, row, runNow, save } = await openDrawer(app)
  await begin('Price')
  await button('Watch for a change').click()
  await field('Watch').selectOption('A web page or feed')
  await field('URL').fill(new URL('/price', shop.baseUrl).href)
  await button('Show what it sees').click()
  await expect(field('What it sees')).toContainText('49')
  await save()

  for (const strip of ['Done', 'Done, Quiet', 'Done, Quiet, Done']) {
    await runNow('Price')
    await expect(row('Price').getByRole('img')).toHaveAccessibleName(`Last runs: ${strip}`)
    if (strip.endsWith('Quiet')) price.kettle = 39
  }
  expect(provider.requests).toHaveLength(2)
  expect(provider.requests[1]!.prompt).toContain('39')
  await shop.close()
})

test('of a thousand tasks only a screenful is drawn, and the filter finds any', async ({
  app,
  profile,
}) => {
  const model = await profile.addTask({ prompt: 'Task', schedule })
  const [progress] = await profile.rows('progress')
  const ids = Array.from({ length: 1_000 }, (_, n) => `t${n}`)
  await profile.put('tasks', ...ids.map((id) => ({ ...model, id, name: `Task ${id}` })))
  await profile.put('progress', ...ids.map((id) => ({ ...progress!, id })))

  const { drawer, field } = await openDrawer(app)
  await expect(drawer.getByRole('heading', { name: 'Later 1001' })).toBeVisible()
  expect(await drawer.getByRole('article').count()).toBeLessThan(30)
  await field('Filter tasks').fill('T987')
  await expect(drawer.getByRole('article')).toHaveText([/Task t987/])
})
