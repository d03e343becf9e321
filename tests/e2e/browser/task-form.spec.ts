import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test.use({ timezoneId: 'Europe/Paris' })

test('bad input is explained beside its field, and nothing typed is lost', async ({
  app,
  profile,
}) => {
  const { drawer, begin, button, field, mode } = await openDrawer(app)
  await begin('')
  await field('Every').fill('0')
  await button('Save').click()
  await expect(field('Prompt')).toHaveAccessibleDescription(/empty/)
  await expect(field('Prompt')).toBeFocused()
  await expect(field('Every')).toHaveAccessibleDescription(/at least 1 second/)

  await field('Prompt').fill('Water the plants')
  await mode('Once')
  await field('Date and time').fill('2020-01-01T09:00')
  await expect(field('Date and time')).toHaveAccessibleDescription(/in the past/)
  await mode('Cron')
  await field('Expression').fill('0 9 31 2 *')
  await expect(field('Expression')).toHaveAccessibleDescription(/never fires/)

  await mode('Daily')
  await field('When').fill('weekdays at 9 unless it rains')
  await button('Save').click()
  await expect(field('When')).toHaveAttribute('aria-invalid', 'true')
  await field('When').clear()

  await button('Notifications and webhook').click()
  await field('Post results as').selectOption('Slack')
  await field('Webhook URL').fill('not an address')
  await button('Notifications and webhook').click()
  await button('Save').click()
  await expect(field('Webhook URL')).toHaveAttribute('aria-invalid', 'true')
  await expectAccessible(app)
  expect(await profile.rows('tasks')).toEqual([])

  await drawer.getByRole('button', { name: 'Close' }).click()
  await openDrawer(app)
  await button('New task').click()
  await expect(field('Prompt')).toHaveValue('Water the plants')
})

test('each mode saves the schedule that its sentence describes', async ({ app, profile }) => {
  const { drawer, begin, button, choose, field, mode, row, save } = await openDrawer(app)
  const preview = drawer.getByRole('region', { name: 'Preview' })

  await begin('once')
  await mode('Once')
  await field('Date and time').fill('2040-07-01T09:00')
  await field('Zone').selectOption('Asia/Tokyo')
  await save()

  await begin('repeat')
  await field('Every').fill('2')
  await field('Unit').selectOption('minutes')
  await expect(preview).toContainText('21,600 runs a month')
  await expect(preview).toContainText('very often')
  await field('Unit').selectOption('hours')
  await expect(preview).toContainText('360 runs a month')
  await expect(preview).not.toContainText('very often')
  await save()

  await begin('daily')
  await mode('Daily')
  await field('Time').fill('07:15')
  await expect(preview.getByRole('listitem')).toHaveText([/07:15/, /07:15/, /07:15/])
  await save()

  await begin('weekly')
  await field('When').fill('weekdays at 8:30')
  await expect(drawer.getByRole('radio', { name: 'Weekly' })).toBeChecked()
  await field('Wed').uncheck()
  await expect(field('When')).toHaveValue('')
  await save()

  await begin('cron')
  await mode('Cron')
  await field('Expression').fill('0 9 1 * *')
  await save()

  await begin('after')
  await mode('After')
  await field('Task to follow').selectOption('daily')
  await save()
  await expect(row('after')).toContainText('After “daily” finishes')

  const tasks = Object.fromEntries((await profile.rows('tasks')).map((task) => [task.name, task]))
  expect(tasks).toMatchObject({
    once: { schedule: { kind: 'once', at: Date.UTC(2040, 6, 1) }, timeZone: 'Asia/Tokyo' },
    repeat: { schedule: { kind: 'every', everyMs: 7_200_000 } },
    daily: { schedule: { kind: 'daily', time: '07:15' }, timeZone: 'Europe/Paris' },
    weekly: { schedule: { kind: 'weekly', days: [1, 2, 4, 5], time: '08:30' } },
    cron: { schedule: { kind: 'cron', expression: '0 9 1 * *' } },
    after: { schedule: { kind: 'after', taskId: tasks.daily!.id } },
  })

  await choose('daily', 'Edit')
  await mode('After')
  await field('Task to follow').selectOption('after')
  await button('Save').click()
  await expect(field('Task to follow')).toHaveAccessibleDescription(/loop/)
})

test('an unsaved edit outlives Close, and undoes nothing saved since', async ({ app, profile }) => {
  const schedule = { kind: 'every', everyMs: 3_600_000 } as const
  await profile.addTask({ name: 'Papers', prompt: 'Look', schedule, grants: ['write_file'] })
  const { drawer, button, choose, field, row, save } = await openDrawer(app)
  await choose('Papers', 'Edit')
  await field('Prompt').fill('Look harder')
  await button('Close').click()
  await profile.zod('task', 'edit', 'Papers', '--name', 'Reading', '--unset', 'allow')
  await openDrawer(app)
  await choose('Reading', 'Edit')
  await expect(drawer).toContainText('Your unsaved changes')
  await save()
  expect(await profile.rows('tasks')).toMatchObject([
    { name: 'Reading', prompt: 'Look harder', grants: [] },
  ])

  await choose('Reading', 'Edit')
  await field('Prompt').fill('Never mind')
  await button('Cancel').click()
  await expect(row('Reading')).toBeVisible()
  await choose('Reading', 'Edit')
  await expect(field('Prompt')).toHaveValue('Look harder')
})

test('an edit changes only what was edited', async ({ app, profile }) => {
  const before = await profile.addTask({
    prompt: 'Look for new papers',
    schedule: { kind: 'every', everyMs: 5_400_500 },
    timeZone: 'America/Lima',
    activeHours: { from: '22:00', to: '06:00' },
    endsAt: Date.UTC(2040, 0, 1, 12, 34, 56, 789),
    catchUp: 'all',
    overlap: 'queue',
    tools: ['calculator'],
    grants: ['fetch_url:example.com'],
    runBudget: { tokens: 5_000 },
    dailyBudget: { usd: 0.25 },
    watch: {
      source: { kind: 'tool', tool: 'calculator', arguments: { expression: '1+1' } },
      stopAfterReport: true,
    },
  })
  const { drawer, choose, field, save } = await openDrawer(app)
  await choose(before.name, 'Edit')
  const folded = drawer.getByRole('button', { expanded: false })
  while ((await folded.count()) > 0) await folded.first().click()
  await expect(field('Fetch example.com')).toBeChecked()
  await expectAccessible(app)
  await field('Name').fill('Papers')
  await save()
  expect(await profile.rows('tasks')).toEqual([
    { ...before, name: 'Papers', version: 2, updatedAt: expect.any(Number) },
  ])
})
