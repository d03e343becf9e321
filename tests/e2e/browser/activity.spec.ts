import type { Page } from '@playwright/test'
import { expectAccessible } from '../support/axe'
import { drawerOf } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test.use({ colorScheme: 'dark' })

const schedule = { kind: 'every', everyMs: 6 * 3_600_000 } as const
const runsOf = (page: Page) =>
  page.getByRole('main').getByRole('list', { name: 'Runs' }).getByRole('button')

test('a failed run opens at its failed step, and a retry repeats no finished one', async ({
  app,
  provider,
  profile,
}) => {
  const sum = { toolCalls: [{ name: 'calculator', arguments: { expression: '6 * 7' } }] }
  const task = await profile.addTask({ prompt: 'Count the stock', schedule })
  provider.answer(() => 'There are 40 boxes.')
  await profile.run(task.id)
  provider.answer(({ toolResults }) => (toolResults.length > 0 ? { status: 401 } : sum))
  await profile.run(task.id)

  await app.getByRole('navigation').getByRole('button', { name: 'Activity' }).click()
  await expect(runsOf(app)).toHaveText([/Failed.*key/s, /40 boxes/])
  await app.getByRole('radio', { name: 'Failed' }).check()
  await runsOf(app).click()
  const drawer = drawerOf(app)
  await expect(drawer.getByRole('button', { expanded: true })).toHaveText(/Failed/)
  await drawer.getByRole('button', { name: 'calculator' }).click()
  await expect(drawer.getByRole('list', { name: 'Round 1' })).toContainText(/6 \* 7.*42/s)
  await expectAccessible(app)

  await app.getByRole('radio', { name: 'Unread' }).check()
  await expect(runsOf(app)).toHaveText([/40 boxes/])

  provider.answer(({ toolResults }) => `There are ${toolResults[0]} boxes.`)
  await drawer.getByRole('button', { name: 'Retry from here' }).click()
  await expect(drawer).toContainText('There are 42 boxes.')
  expect(provider.requests).toHaveLength(4)
  await drawer.getByLabel('Compare with the previous').check()
  await expect(drawer.getByRole('deletion')).toHaveText('40')
  await expect(drawer.getByRole('insertion')).toHaveText('42')

  await drawer.getByRole('button', { name: 'Back', exact: true }).click()
  await drawer.getByRole('button', { name: 'Task actions' }).click()
  await app.getByRole('menuitem', { name: 'Edit' }).click()
  // 120 runs, at the mean of one that took 15 tokens and one that took 30.
  await expect(drawer).toContainText('120 runs a month · about 2.7K tokens')

  await app.getByRole('button', { name: 'Mark all read' }).click()
  await expect(app.getByRole('main')).toContainText('All read')
  await app.getByRole('radio', { name: 'Upcoming' }).check()
  await expect(app.getByRole('main').getByRole('button', { name: '4 runs' }).nth(4)).toBeVisible()
})

test('on return, what happened meanwhile is summed up', async ({ app, provider, profile }) => {
  const task = await profile.addTask({ prompt: 'Report', schedule })
  await profile.run(task.id)
  await app.evaluate(() => window.dispatchEvent(new Event('blur')))
  await profile.run(task.id)
  provider.answer(() => ({ status: 401 }))
  await profile.run(task.id)

  await app.clock.setFixedTime(Date.now() + 10 * 60_000)
  await app.reload()
  const summary = app.getByRole('region', { name: 'While you were away' })
  await expect(summary).toContainText(/1 failed.*1 done/s)
  await summary.getByRole('button', { name: 'See what happened' }).click()
  await expect(runsOf(app)).toHaveCount(3)
  await expect(summary).toBeHidden()
})
