import { expectAccessible } from '../support/axe'
import { conversation, say } from '../support/chat'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a chat that runs out of rounds keeps going, with the options of its session', async ({
  app,
  provider,
}) => {
  provider.answer(({ tool_choice, toolResults: { length } }) => {
    if (tool_choice === 'none') return 'Not done yet.'
    const next = { name: 'calculator', arguments: { expression: `${length} + 1` } }
    return length < 15 ? { toolCalls: [next] } : 'Counted to 15.'
  })
  await say(app, 'Count to 15')
  await expect(conversation(app)).toContainText('used all of its tool rounds')

  await app.getByRole('banner').getByRole('button', { name: 'Session actions' }).click()
  await app.getByRole('menuitem', { name: 'Instructions and rounds' }).click()
  const dialog = app.getByRole('dialog')
  await dialog.getByLabel('Rounds').fill('lots')
  await expect(dialog.getByLabel('Rounds')).toHaveAccessibleDescription(/from 1 to 200/)
  await dialog.getByLabel('Instructions').fill('Count aloud.')
  await expectAccessible(app)
  await dialog.getByLabel('Rounds').fill('20')
  await dialog.getByRole('button', { name: 'Save' }).click()

  await app.getByRole('button', { name: 'Keep going' }).click()
  await expect(conversation(app)).toContainText('Counted to 15.')
  await expect(conversation(app)).not.toContainText('Not done yet.')
  expect(provider.requests).toHaveLength(7 + 10)
  expect(provider.requests.at(-1)!.messages[0]!.content).toContain('Count aloud.')
})

test('the form proposes more rounds for a task that edits files', async ({ app, profile }) => {
  const { drawer, begin, button, field, save } = await openDrawer(app)
  await begin('Tidy the notes')
  await button('Model and tools').click()
  await field('Instructions').fill('Keep the headings.')
  await expect(button('Allow 30')).toBeHidden()
  await drawer.getByRole('group', { name: 'Grants' }).getByLabel(/edit/i).check()
  await button('Allow 30').click()
  await expect(field('Rounds')).toHaveValue('30')
  await save()
  expect(await profile.rows('tasks')).toMatchObject([
    { rounds: 30, instructions: 'Keep the headings.' },
  ])
})

test('a watch is set up by chat, and a pinned memory is saved', async ({
  app,
  provider,
  profile,
}) => {
  const watch = { watch: 'https://shop.example/tv', part: '.price', below: 500, daily_usd: 0.25 }
  const toolCalls = [
    { name: 'memory_save', arguments: { text: 'Give prices in euros.', pinned: true } },
    {
      name: 'schedule_task',
      arguments: { prompt: 'Say the price.', when: 'every hour', ...watch },
    },
  ]
  provider.answer(({ toolResults }) => (toolResults.length > 0 ? 'It is set up.' : { toolCalls }))
  await say(app, 'Check this page hourly and tell me when it drops under 500')
  const card = app.getByRole('region', { name: 'Approval' })
  await expect(card).toContainText('Without asking, it may fetch shop.example')
  await card.getByRole('button', { name: 'Schedule it' }).click()
  await expect(conversation(app)).toContainText('It is set up.')
  expect(await profile.rows('tasks')).toMatchObject([{ watch: { source: { below: 500 } } }])

  await app.getByRole('button', { name: 'Memory', exact: true }).click()
  await app.getByRole('button', { name: 'Unpin memory' }).click()
  await expect(app.getByRole('button', { name: 'Pin memory', exact: true })).toBeVisible()
})
