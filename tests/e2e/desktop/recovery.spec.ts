import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { runNow } from '@core/actions/runs'
import { updateSettings } from '@core/store/settings'
import { gate } from '../../support/gate'
import type { Script } from '../../support/provider'
import { HOURLY, killPage, soon, statuses } from '../support/desktop'
import { expect, test, windowOf } from '../support/fixtures'

const sum = (expression: string) => ({
  toolCalls: [{ name: 'calculator', arguments: { expression } }],
})

/** Three rounds, of which the second hangs the first time that it is asked. */
const hangsOnce: Script = ({ toolResults }, index) => {
  if (index === 1) return { stall: true }
  return [sum('1 + 1'), sum('2 + 2')][toolResults.length] ?? `Got ${toolResults.join(' and ')}.`
}

test('a run that SIGKILL cut off finishes after a restart, repeating only the call in flight', async ({
  launch,
  profile,
  provider,
}) => {
  provider.answer(hangsOnce)
  await profile.addTask({ prompt: 'Add twice', schedule: soon() })
  const killed = (await launch({ args: ['--hidden'] })).process()
  await expect.poll(() => provider.requests.length).toBe(2)
  killed.kill('SIGKILL')
  await once(killed, 'exit')

  await launch({ args: ['--hidden'] })
  await expect.poll(statuses(profile), { timeout: 60_000, intervals: [250] }).toEqual(['done'])
  expect(provider.requests.map(({ toolResults }) => toolResults.length)).toEqual([0, 1, 1, 2])
  const replies = (await profile.rows('messages')).filter(({ role }) => role === 'assistant')
  expect(replies).toMatchObject([{ text: 'Got 2 and 4.' }])
})

test("quitting hands back main's run and the page's chat, and both go on at the next start", async ({
  launch,
  profile,
  provider,
}) => {
  provider.answer((_, index) => (index < 2 ? { stall: true } : 'Here at last.'))
  await updateSettings(profile.store, { alwaysOn: true, firstPickMs: 60_000 })
  await profile.addTask({ prompt: 'A task', schedule: soon() })
  const app = await launch()
  const page = await windowOf(app)
  // A slow load covers the window, and would take the keys.
  await expect(page.getByText('were loaded from the archive')).toBeVisible()
  const message = page.getByRole('textbox', { name: 'Message' })
  await message.fill('A chat')
  await message.press('Enter')
  await expect.poll(() => provider.requests.length).toBe(2)
  const place = { x: 40, y: 30, width: 700, height: 500 }
  await app.evaluate(
    ({ BrowserWindow }, to) => BrowserWindow.getAllWindows()[0]!.setBounds(to),
    place,
  )
  await app.close()
  const handedBack = { status: 'queued', crashes: 0 }
  expect(await profile.rows('runs')).toMatchObject([handedBack, handedBack])

  const next = await launch()
  await expect.poll(statuses(profile)).toEqual(['done', 'done'])
  expect(
    await next.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.getBounds()),
  ).toEqual(place)
})

test('a killed bridge page loses no run, and a killed window comes back', async ({
  launch,
  profile,
  provider,
}) => {
  const answer = gate()
  provider.answer(() => answer.opened.then(() => 'Still here.'))
  await updateSettings(profile.store, { alwaysOn: true, firstPickMs: 60_000 })
  const task = await profile.addTask({ prompt: 'Survive', schedule: HOURLY })
  await runNow(profile, task.id)
  const app = await launch()
  await expect.poll(() => provider.requests.length).toBe(1)

  await killPage(app, 'app://zod/bridge.html')
  const log = () => readFile(join(profile.home, 'logs/main.log'), 'utf8')
  await expect.poll(log).toContain('The bridge page ended')
  answer.open()
  await expect.poll(statuses(profile)).toEqual(['done'])

  await killPage(app, 'app://zod/')
  await expect.poll(log).toContain('Loading it again')
  // Playwright gives up on a page that has crashed, so main is asked what it shows.
  const shown = () =>
    app.evaluate(({ BrowserWindow }) => {
      const { webContents } = BrowserWindow.getAllWindows()[0]!
      return webContents.isCrashed() ? '' : webContents.executeJavaScript('document.body.innerText')
    })
  await expect.poll(shown).toContain('Survive')
  await runNow(profile, task.id)
  await expect.poll(statuses(profile)).toEqual(['done', 'done'])
  expect(provider.requests).toHaveLength(2)
})

test('a profile that a daemon holds is refused in plain words', async ({ launch, profile }) => {
  const daemon = spawn(process.execPath, ['bin/zod.js', 'daemon'], { env: profile.env })
  try {
    await expect.poll(profile.hasRunner).toBe(true)
    await launch({ args: ['--hidden'] })
    const log = () => readFile(join(profile.home, 'logs/main.log'), 'utf8')
    await expect.poll(log).toMatch(/Zod cannot start\. .*daemon/)
  } finally {
    daemon.kill()
    await once(daemon, 'exit')
  }
})
