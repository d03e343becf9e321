import { readFileSync } from 'node:fs'
import { addChannel } from '@core/delivery/channels/manage'
import { updateSettings } from '@core/store/settings'
import { startTelegram } from '../../support/telegram'
import { closeWindows, pageCount } from '../support/desktop'
import { expect, test, windowOf } from '../support/fixtures'

test('in the tray, a bot listens with no page open, and a press runs a command with no dialog', async ({
  launch,
  profile,
}) => {
  const telegram = await startTelegram()
  const file = test.info().outputPath('out')
  try {
    await updateSettings(profile.store, { alwaysOn: true })
    const command = `echo ran | tee -a '${file}'`
    await profile.addTask({
      ...{ name: 'Backup', prompt: '', command, author: 'agent' },
      schedule: { kind: 'manual' },
    })
    const app = await launch()
    await windowOf(app)
    await expect.poll(profile.hasRunner).toBe(true)
    const input = { token: telegram.token, 'api-root': telegram.origin }
    const { extra } = await profile.connected((link) =>
      addChannel({ ...link, clock: profile.clock }, { kind: 'telegram', input }),
    )
    await closeWindows(app)

    telegram.say(`/start ${extra!.pairingCode}`)
    telegram.say('/run backup')
    const approval = () => telegram.sent.find(({ text }) => text.includes(command))
    await expect.poll(approval).toBeDefined()
    await expect.poll(pageCount(app)).toBe(0)
    telegram.press(approval()!, 'Approve')
    await expect.poll(() => telegram.sent.at(-1)!.text).toBe('Backup\n\nran')
    expect(readFileSync(file, 'utf8')).toBe('ran\n')
    await expect.poll(() => approval()!.reply_markup).toBeUndefined()
    await expect.poll(pageCount(app)).toBe(0)
  } finally {
    await telegram.close()
  }
})
