import { expectAccessible } from '../support/axe'
import { expect, test } from '../support/fixtures'

test('Check now names what is wrong and its fix, and calls no model', async ({
  app,
  profile,
  provider,
}) => {
  const model = { providerId: 'removed', model: 'old-model' }
  await profile.addTask({
    name: 'Digest',
    prompt: 'Hi',
    model,
    schedule: { kind: 'every', everyMs: 3_600_000 },
  })
  await app.getByRole('button', { name: 'Settings' }).first().click()
  await app.getByText('Diagnostics', { exact: true }).click()
  await app.getByRole('button', { name: 'Check now' }).click()

  await expect(app.getByText('Found 1 problem.')).toBeVisible()
  await expect(app.getByRole('list', { name: 'Checks' }).getByRole('listitem')).toHaveText([
    /^Profile.*OK$/,
    /^Backups.*OK$/,
    /It answers, and lists 1 model.*OK$/,
    /"Digest", old-model, belongs to a provider that is not set up.*Choose another model.*Problem$/,
    /^MCP servers.*OK$/,
    /^Sandbox.*commands run in it.*OK$/,
    /^Runner.*It is running.*OK$/,
    /^Disk.*OK$/,
  ])
  await expectAccessible(app)
  expect(provider.requests).toEqual([])
})
