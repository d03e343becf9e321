import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a flagged run shows what the model saw, and a fix is replayed, compared, used and taken back', async ({
  app,
  provider,
  profile,
  serve,
}) => {
  let visits = 0
  const { origin: url, close } = await serve((_, response) => response.end(`${++visits}0 euros`))
  provider.answer(({ prompt, toolResults }) => {
    if (toolResults.length === 0) return { toolCalls: [{ name: 'fetch_url', arguments: { url } }] }
    return prompt.includes('number') ? `It is ${/\d+ euros/.exec(toolResults[0]!)}.` : 'It moved.'
  })
  const { drawer, begin, button, field, save, runNow, choose, row, openLastRun } =
    await openDrawer(app)
  const dialog = app.getByRole('dialog')
  const inDialog = (name: string) => dialog.getByRole('button', { name, exact: true })
  const ended = async () => (await profile.rows('runs')).filter((run) => run.finishedAt).length
  await begin(`Read ${url}`)
  await field('Name').fill('Price')
  await button('Checks').click()
  await field('The answer contains').fill('euros')
  await save()
  for (const count of [1, 2]) {
    await runNow('Price')
    await expect.poll(ended).toBe(count)
  }
  await close()

  await openLastRun('Price')
  await expect(drawer.getByText('The answer lacks "euros".')).toBeVisible()
  await drawer.getByRole('list', { name: 'Round 2' }).getByRole('button').click()
  await button('What the model saw').click()
  await expect(dialog.getByRole('region', { name: 'Result of fetch_url' })).toContainText(
    '20 euros',
  )
  await expect(dialog.getByRole('list', { name: 'Estimated tokens' })).toContainText(/Tools\s*~/)
  await expectAccessible(app, 'request')
  await app.context().grantPermissions(['clipboard-read', 'clipboard-write'])
  await inDialog('Copy').click()
  await expect(inDialog('Copied')).toBeVisible()
  const copied = JSON.parse(await app.evaluate(() => navigator.clipboard.readText()))
  expect(copied.messages).toEqual(provider.requests[3]!.messages)
  await inDialog('Close').click()

  await button('Keep as an example').click()
  await expect(button('Stop keeping as an example')).toBeVisible()
  await drawer.getByRole('button', { name: 'Replay', exact: true }).click()
  await dialog.getByLabel('Prompt').fill('Give the number')
  await expect(dialog.getByRole('status')).toContainText('The replay uses about')
  await inDialog('Replay').click()
  await expect(drawer.getByText('Replay done')).toBeVisible()
  await expect(drawer.getByText('It is 20 euros.')).toBeVisible()

  await button('Back').click()
  await button('Back').click()
  await choose('Price', 'Edit')
  await field('Prompt').fill(`Read ${url} and give the number`)
  await button('Try on the last 5 runs').click()
  await expect(dialog.getByText('The 2 replays use about')).toBeVisible()
  expect(provider.requests).toHaveLength(6)
  await inDialog('Replay 2 runs').click()
  await expect(dialog.getByRole('region', { name: 'New' })).toHaveText([/It is 20/, /It is 10/])
  await expect(dialog.getByRole('row', { name: 'Passed the checks' })).toHaveText(/0 of 2\s*2 of 2/)
  await expectAccessible(app, 'comparison')
  await inDialog('Use this version').click()

  await runNow('Price')
  await row('Price').getByRole('button', { name: 'Price' }).click()
  await expect(drawer.getByText('Version 2 begins')).toBeVisible()
  await expect(drawer.getByRole('list', { name: 'Examples' }).getByRole('listitem')).toHaveCount(1)
  await button('Versions').click()
  await expect(dialog.getByRole('listitem', { name: 'Version 2' })).toContainText('+prompt: Read')
  await expectAccessible(app, 'versions')
  await inDialog('Go back to this').click()
  await expect(dialog.getByRole('listitem', { name: 'Version 3' })).toContainText(
    'back to version 1',
  )
  await expect.poll(() => profile.rows('tasks')).toMatchObject([{ prompt: `Read ${url}` }])
})
