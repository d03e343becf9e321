import { text } from 'node:stream/consumers'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a channel is added and tested in Settings, and a task that picks it sends there', async ({
  app,
  profile,
  serve,
}) => {
  const got: string[] = []
  let status = 404
  const { origin } = await serve(async (request, response) => {
    const body = JSON.parse(await text(request))
    if (status === 200) got.push(body.text)
    response.writeHead(status).end()
  })
  await app.getByRole('button', { name: 'Settings' }).click()
  await app.getByText('Channels', { exact: true }).click()
  await app.getByRole('button', { name: 'Add channel' }).click()
  await app.getByLabel('Kind').selectOption('Slack')
  await app.getByLabel('Webhook URL').fill('hooks.example.com')
  await app.getByLabel('Name', { exact: true }).fill('Team')
  await app.getByLabel('Use by default').uncheck()
  await app.getByRole('button', { name: 'Save and test' }).click()
  await expect(app.getByText('must start with http')).toBeVisible()
  await app.getByLabel('Webhook URL').fill(`${origin}/s3cret`)
  await app.getByRole('button', { name: 'Save and test' }).click()
  const team = app.getByRole('group', { name: 'Team' })
  await expect(team).toContainText('answered with status 404')
  status = 200
  await team.getByRole('button', { name: 'Test' }).click()
  await expect.poll(() => got).toEqual([expect.stringContaining('This is a test')])
  await expect(team).toContainText(/Ready\.|Last sent/)
  expect(JSON.stringify(await profile.rows('channels'))).not.toContain('s3cret')

  await app.getByLabel('Hold messages at night').check()
  await app.getByLabel('Time zone').fill('Mars')
  await app.getByLabel('Time zone').blur()
  await expect(app.getByText('"Mars" is not a time zone')).toBeVisible()

  const { begin, drawer, save, runNow, openLastRun } = await openDrawer(app)
  await begin('Digest')
  await drawer.getByText('Notifications and webhook').click()
  await drawer.getByRole('checkbox', { name: /^Team/ }).check()
  await drawer.getByLabel('Urgent').check()
  await save()
  await runNow('Digest')
  await expect.poll(() => got[1]).toMatch(/^\*Digest\*/)
  await openLastRun('Digest')
  await expect(drawer.getByText('The message was sent to team.')).toBeVisible()
})
