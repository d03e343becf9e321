import type { Message } from '@core/schema'
import { newSession } from '@core/delivery/sessions'
import { gate } from '../../support/gate'
import { conversation, say, sidebar } from '../support/chat'
import { expect, test } from '../support/fixtures'

function messageAt(position: number): Message {
  const text = position === 1234 ? 'The quokka smiled.' : `Line ${position}.`
  const place = { id: `m${position}`, sessionId: 'long', position, createdAt: Date.now(), text }
  return { ...place, role: 'user', origin: 'typed', attachments: [] }
}

test('a session of 5,000 messages is drawn a few pages at a time, and search opens at one', async ({
  app,
  profile,
}) => {
  await profile.put(
    'messages',
    ...Array.from({ length: 5000 }, (_, position) => messageAt(position)),
  )
  await profile.put(
    'sessions',
    newSession({ id: 'long', title: 'Long', nextPosition: 5000 }, Date.now()),
  )
  const drawn = conversation(app).getByRole('article')
  const scrollUntil = (deltaY: number, text: string) =>
    expect(async () => {
      await app.mouse.wheel(0, deltaY)
      expect(await app.getByText(text).count()).toBe(1)
    }).toPass({ intervals: [20] })

  await sidebar(app).getByText('Long').click()
  await expect(app.getByText('Line 4999.')).toBeInViewport()
  await expect(drawn).toHaveCount(30)
  await conversation(app).hover()
  await scrollUntil(-700, 'Line 4820.')
  expect(await drawn.count()).toBeLessThanOrEqual(90)

  await expect(async () => {
    await app.keyboard.press('Escape')
    await app.keyboard.press('ControlOrMeta+k')
    await app.getByRole('combobox', { name: 'Search' }).fill('quokka')
    await expect(app.getByRole('option', { name: /quokka smiled/ })).toBeVisible({ timeout: 3000 })
  }).toPass()
  await app.keyboard.press('Enter')
  await expect(conversation(app).getByText('The quokka smiled.')).toBeInViewport()
  await conversation(app).hover()
  await scrollUntil(700, 'Line 1300.')

  await app.getByRole('button', { name: 'Go to the latest' }).click()
  await expect(app.getByText('Line 4999.')).toBeInViewport()
})

test('a reader who scrolls up is not pulled down by the stream, and settled text is left alone', async ({
  app,
  provider,
}) => {
  const { open: release, opened: released } = gate()
  const paragraphs = (name: string) => Array.from({ length: 60 }, (_, n) => `${name} ${n}.\n\n`)
  async function* reply() {
    yield* paragraphs('Early')
    await released
    yield* paragraphs('Late')
  }
  provider.answer(() => ({ text: reply() }))
  await say(app, 'Write')
  await expect(app.getByText('Early 59.')).toBeInViewport()

  await conversation(app).hover()
  await app.mouse.wheel(0, -5000)
  await expect(app.getByText('Early 1.')).toBeInViewport()
  const settled = await app.getByText('Early 1.').elementHandle()
  release()
  await expect(app.getByRole('button', { name: 'Retry' })).toBeAttached()
  await expect(app.getByText('Late 59.')).toBeAttached()
  await expect(app.getByText('Early 1.')).toBeInViewport()
  expect(await settled!.evaluate((paragraph) => paragraph.isConnected)).toBe(true)
})
