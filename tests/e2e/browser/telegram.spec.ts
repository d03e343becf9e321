import { startTelegram } from '../../support/telegram'
import { expectAccessible } from '../support/axe'
import { expect, test } from '../support/fixtures'

test('a bot is paired in Settings, and its messages wait while no tab is open', async ({
  app,
  web,
  profile,
  provider,
}) => {
  const telegram = await startTelegram()
  const texts = () => telegram.sent.map(({ text }) => text)
  try {
    await app.goto(`${web.origin}/#/settings/channels`)
    await app.getByRole('button', { name: 'Add channel' }).click()
    await app.getByLabel('Bot token').fill(telegram.token)
    await app.getByLabel('Bot API server').fill(telegram.origin)
    await app.getByRole('button', { name: 'Save and pair' }).click()
    const row = app.getByRole('group', { name: 'telegram' })
    await expect(row).toContainText('Not paired yet')
    await expectAccessible(app)
    telegram.say(await row.getByText(/^\/start \w+$/).innerText())
    await expect(row).toContainText('@zod_test_bot, paired with Owner')
    await expect(row).toContainText('everything but commands')
    await expect.poll(texts).toEqual([expect.stringContaining('You are paired')])
    await expect(row).toContainText('Last sent')

    await app.close()
    await expect.poll(profile.hasRunner).toBe(false)
    telegram.say('Are you there?')
    await expect.poll(() => texts()[1]).toContain('no tab is open')
    await expect.poll(() => telegram.state.unconfirmed).toEqual([])
    await web.stop('SIGKILL')
    await web.start()
    expect([telegram.state.unconfirmed, provider.requests]).toEqual([[], []])
    await web.open()
    await expect.poll(texts).toContain('Hello from the test provider.')
    expect(provider.requests.map(({ prompt }) => prompt)).toEqual(['Are you there?'])
  } finally {
    await telegram.close()
  }
})
