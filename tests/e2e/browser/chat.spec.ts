import { readFileSync } from 'node:fs'
import { saveHarness } from '@core/harness/save'
import { runNow } from '@core/actions/runs'
import { updateSession } from '@core/actions/sessions'
import type { Page } from '@playwright/test'
import { gate } from '../../support/gate'
import { conversation, messageField, say, sidebar } from '../support/chat'
import { expect, test } from '../support/fixtures'

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })

async function sessionAction(page: Page, name: string) {
  await button(page, 'Session actions').click()
  await page.getByRole('menuitem', { name }).click()
}

test('a turn shows its tool calls, and can be retried, edited and stopped', async ({
  app,
  provider,
  context,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  provider.answer(({ prompt, toolResults }, index) => {
    if (prompt === 'Go on for ever') return { text: 'Once upon a time', stall: true }
    if (toolResults.length > 0) return `[findings] success: ${toolResults[0]} on call ${index}`
    return { toolCalls: [{ name: 'calculator', arguments: { expression: prompt } }] }
  })

  await messageField(app).fill('6 * 7')
  await messageField(app).dispatchEvent('keydown', { key: 'Enter', isComposing: true })
  await messageField(app).press('Shift+Enter')
  await expect(messageField(app)).toHaveValue('6 * 7\n')
  await messageField(app).press('Enter')
  await expect(conversation(app)).toContainText('42 on call 1')
  await expect(messageField(app)).toBeFocused()
  await app.getByRole('button', { name: /calculator 6 \* 7 → 42/ }).click()
  await expect(conversation(app)).toContainText('"expression": "6 * 7')

  await button(app, 'Retry').click()
  await expect(conversation(app)).toContainText('42 on call 3')
  await expect(button(app, 'Retry')).toBeVisible()
  await button(app, 'Copy').last().click()
  await expect
    .poll(() => app.evaluate(() => navigator.clipboard.readText()))
    .toBe('- **success:** 42 on call 3')

  await button(app, 'Edit and resend').click()
  await app.getByLabel('Edited text').fill('2 + 3')
  await button(app, 'Resend').click()
  await expect(conversation(app)).toContainText('5 on call 5')
  await expect(conversation(app).getByRole('article')).toHaveCount(2)

  await say(app, 'Go on for ever')
  await expect(conversation(app)).toContainText('Once upon a time')
  await button(app, 'Stop').click()
  await expect(button(app, 'Retry')).toBeVisible()
  await expect(conversation(app)).toContainText('Once upon a time')
  await expect.poll(() => provider.requests.at(-1)!.aborted).toBe(true)

  provider.answer(() => ({ status: 401 }))
  await say(app, 'Hello')
  await button(app, 'Open model settings').click()
  await expect(app.getByRole('heading', { name: 'Settings', exact: true })).toBeVisible()
})

test('sessions stream side by side, and a run touches neither the screen nor a draft', async ({
  app,
  provider,
  profile,
}) => {
  const { open: release, opened: released } = gate()
  async function* slowly(prompt: string) {
    yield `${prompt} begins`
    await released
    yield ' and ends'
  }
  provider.answer(({ prompt }) => ({ text: slowly(prompt) }))
  for (const name of ['One', 'Two']) {
    await button(app, 'New chat').click()
    await say(app, name)
    await expect(conversation(app)).toContainText(`${name} begins`)
  }
  await messageField(app).fill('Half a thought')
  release()
  await runNow(
    profile,
    (
      await profile.addTask({
        name: 'Digest',
        prompt: 'Sum up',
        schedule: { kind: 'daily', time: '09:00' },
      })
    ).id,
  )

  await expect(button(app, 'Digest 1 unread')).toBeVisible()
  await expect(conversation(app)).toContainText('Two begins and ends')
  await expect(messageField(app)).toHaveValue('Half a thought')
  await button(app, 'One Unread').click()
  await expect(conversation(app)).toContainText('One begins and ends')

  await app.reload()
  await expect(button(app, 'One')).toBeVisible()
  await button(app, 'Two Draft').click()
  await button(app, 'Schedule this').click()
  await expect(app.getByRole('textbox', { name: 'Prompt', exact: true })).toHaveValue(
    'Half a thought',
  )
  await expect(messageField(app)).toHaveValue('Half a thought')
})

test('a session can be renamed, pinned, exported, deleted and brought back', async ({
  app,
  profile,
}) => {
  await say(app, 'Plan a trip')
  await expect(button(app, 'Retry')).toBeVisible()

  await sessionAction(app, 'Rename')
  await app.getByLabel('Title').fill(' ')
  await app.keyboard.press('Enter')
  await expect(app.getByRole('alert')).toHaveText('A session needs a title.')
  await app.getByLabel('Title').fill('Lisbon')
  await app.keyboard.press('Enter')
  await sessionAction(app, 'Pin')
  await expect(app.getByRole('region', { name: 'Pinned' })).toContainText('Lisbon')

  const [session] = await profile.rows('sessions')
  await updateSession(profile, session!.id, { grants: ['write_file'] })
  await button(app, '1 grant').click()
  await button(app, 'Take back').click()
  await expect.poll(async () => (await profile.rows('sessions'))[0]!.grants).toEqual([])

  const [download] = await Promise.all([app.waitForEvent('download'), sessionAction(app, 'Export')])
  expect(download.suggestedFilename()).toBe('Lisbon.md')
  expect(readFileSync(await download.path(), 'utf8')).toBe(
    '# Lisbon\n\n## You\n\nPlan a trip\n\n## Zod\n\nHello from the test provider.\n',
  )

  await sessionAction(app, 'Delete')
  await expect.poll(() => profile.rows('messages')).toEqual([])
  await button(app, 'Undo').click()
  await sidebar(app).getByText('Lisbon').click()
  await expect(conversation(app)).toContainText('Hello from the test provider.')
})

test('files are attached by picker, drop and paste, and a bad one is explained', async ({
  app,
  provider,
}) => {
  await app.locator('input[type=file][multiple]').setInputFiles([
    { name: 'picked.txt', mimeType: 'text/plain', buffer: Buffer.from('first') },
    { name: 'broken.pdf', mimeType: 'application/pdf', buffer: Buffer.from('no PDF') },
  ])
  await expect(app.getByRole('alert')).toContainText('broken.pdf')
  await messageField(app).evaluate((field) => {
    const holding = (name: string, text: string) => {
      const transfer = new DataTransfer()
      transfer.items.add(new File([text], name))
      return transfer
    }
    field.dispatchEvent(
      new DragEvent('drop', { bubbles: true, dataTransfer: holding('dropped.csv', 'a,b') }),
    )
    field.dispatchEvent(
      new ClipboardEvent('paste', { clipboardData: holding('pasted.md', 'third') }),
    )
  })
  await say(app, 'Read these')
  await expect(button(app, 'Retry')).toBeVisible()
  for (const block of [
    /### File: picked.txt\s+first/,
    /### File: dropped.csv\s+a,b/,
    /### File: pasted.md\s+third/,
  ])
    expect(provider.requests[0]!.prompt).toMatch(block)
})

test('a harness runs from chat, waits for approval and goes on from a failed step', async ({
  app,
  provider,
  profile,
}) => {
  await saveHarness(profile, {
    id: 'essay',
    name: 'Essay',
    description: '',
    updatedAt: 0,
    steps: [
      { kind: 'agent', name: 'draft', prompt: 'Draft {{input}}' },
      { kind: 'approval', name: 'check', prompt: 'Good enough?' },
      { kind: 'agent', name: 'polish', prompt: 'Polish {{steps.draft}}' },
    ],
  })
  provider.answer((_, index) => ['Rough', { status: 402 }, '[task-completed] Smooth'][index]!)
  await button(app, 'Use a harness').click()
  await app.getByRole('menuitem', { name: 'Essay' }).click()
  await say(app, 'owls')

  const card = app.locator('[data-card=agentRun]')
  await expect(card.getByRole('listitem')).toHaveText([
    /Done.*draft.*15 tokens/,
    /Waiting/,
    /Pending/,
  ])
  await expect(button(app, 'Inbox 1')).toBeVisible()
  await conversation(app)
    .getByRole('button', { name: /^(Approve|Continue|Go on)/ })
    .click()
  await button(app, 'Retry from here').click()
  await expect(app.locator('[data-card=task-completed]')).toContainText('Smooth')
  expect(provider.requests.map(({ prompt }) => prompt)).toEqual([
    'Draft owls',
    'Polish Rough',
    'Polish Rough',
  ])
})

test('an edited system prompt reaches the model', async ({ app, provider, profile }) => {
  await button(app, 'Settings').click()
  await app.getByRole('textbox', { name: 'System prompt' }).fill('Answer in rhyme.')
  await button(app, 'New chat').click()
  await expect
    .poll(() => profile.rows('settings'))
    .toMatchObject([{ systemPrompt: 'Answer in rhyme.' }])
  await say(app, 'Hello')
  await expect.poll(() => provider.requests[0]?.messages[0]?.content).toContain('Answer in rhyme.')
})
