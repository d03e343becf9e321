import { spawn, spawnSync, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import type { ElectronApplication } from '@playwright/test'
import { runNow } from '@core/actions/runs'
import { HOURLY, lacks, soon, statuses, windowCount } from '../support/desktop'
import { expect, test, windowOf } from '../support/fixtures'

test.skip(...lacks('trayer', 'xdotool', 'dunst', 'dunstctl', 'dbus-send'))

const env = { DBUS_SESSION_BUS_ADDRESS: '' }
const services: ChildProcess[] = []

const run = (program: string, ...args: (string | number)[]) =>
  spawnSync(program, args.map(String), { encoding: 'utf8', env: { ...process.env, ...env } }).stdout

function startService(program: string, ...args: string[]) {
  const service = spawn(program, args, { env: { ...process.env, ...env } })
  services.push(service)
  return service.stdout.setEncoding('utf8')
}

// On a shared bus, an earlier test's notification would have started a daemon already.
test.beforeEach(async () => {
  const bus = startService('dbus-daemon', '--session', '--nofork', '--print-address')
  env.DBUS_SESSION_BUS_ADDRESS = (await once(bus, 'data'))[0].trim()
})

test.afterEach(async () => {
  for (const service of services.splice(0).reverse())
    if (service.kill()) await once(service, 'exit')
})

/** The tray's menus belong to no page, so X is asked where they are. */
function menusOf(app: ElectronApplication) {
  const search = ['search', '--all', '--onlyvisible', '--pid', app.process().pid!, '--name', '']
  const found = run('xdotool', ...search, 'getwindowgeometry', '%@')
  return [...found.matchAll(/Position: (\d+),(\d+).*\n.*?\d+x(\d+)/g)]
    .map(([, x, y, height]) => ({ x: Number(x), y: Number(y), height: Number(height) }))
    .filter(({ height }) => height > 40)
}

/** Starts a notification daemon, and gives a function that lists what it has been sent. */
async function startNotificationDaemon() {
  let printed = ''
  startService('dunst', '-print', '-config', '/dev/null').on('data', (text) => (printed += text))
  const ask = ['--session', '--print-reply', '--dest=org.freedesktop.DBus', '/']
  await expect
    .poll(() => run('dbus-send', ...ask, 'org.freedesktop.DBus.ListNames'))
    .toContain('org.freedesktop.Notifications')
  return () => [...printed.matchAll(/summary: '(.*)'\n\s*body: '(.*)'/g)].map((got) => got.slice(1))
}

test('a click in the tray runs a task, whose notification stays text and opens its message', async ({
  launch,
  profile,
  provider,
}) => {
  provider.answer(() => 'Fish & chips are <b>cheap</b> today')
  startService('trayer', '--edge', 'top', '--align', 'left', '--widthtype', 'request')
  const notifications = await startNotificationDaemon()
  await profile.addTask({ name: 'Menu <watch> & co', prompt: 'Read the menu', schedule: HOURLY })
  const app = await launch({ args: ['--hidden'], env })

  const menus = () => menusOf(app)
  await expect(async () => {
    run('xdotool', 'key', 'Escape', 'Escape', 'mousemove', 12, 12, 'click', 3)
    // The menu has only Open and Quit until the store has been read.
    await expect.poll(() => menus()[0]?.height, { timeout: 2_000 }).toBeGreaterThan(150)
  }).toPass()
  run('xdotool', 'key', 'Down', 'Down', 'Down', 'Down', 'Right')
  await expect.poll(() => menus().length).toBe(2)
  const submenu = menus().sort((a, b) => b.x - a.x)[0]!
  run(
    'xdotool',
    'mousemove',
    submenu.x + 30,
    submenu.y + submenu.height / 4,
    'sleep',
    0.2,
    'click',
    1,
  )

  await expect
    .poll(() => profile.rows('runs'))
    .toMatchObject([{ trigger: 'manual', status: 'done' }])
  await expect
    .poll(notifications)
    .toEqual([['Menu <watch> & co', 'Fish &amp; chips are &lt;b&gt;cheap&lt;/b&gt; today']])
  expect(await windowCount(app)()).toBe(0)
  run('dunstctl', 'action')
  await expect((await windowOf(app)).getByRole('main').getByText('Fish & chips')).toBeVisible()
})

test('a brief wake starts nothing, and the catch-up after a real one is told of once', async ({
  launch,
  profile,
  provider,
}) => {
  const notifications = await startNotificationDaemon()
  const first = await profile.addTask({ prompt: 'Awake', schedule: HOURLY, notify: 'never' })
  await runNow(profile, first.id)
  const app = await launch({ args: ['--hidden'], env })
  await expect.poll(statuses(profile)).toEqual(['done'])
  const turnClock = (ms: number) =>
    app.evaluate((_, ms) => {
      const { now } = Date
      Date.now = () => now() + ms
    }, ms)

  await app.evaluate(({ powerMonitor }) => powerMonitor.emit('suspend'))
  for (const name of ['One', 'Two', 'Three', 'Four']) {
    await profile.addTask({ name, prompt: name, schedule: soon(60_000) })
  }
  await turnClock(600_000)
  await app.evaluate(({ powerMonitor }) => powerMonitor.emit('resume'))
  // Two of main's ticks, either of which would start what is overdue.
  await new Promise((resolve) => setTimeout(resolve, 2_000))
  expect(provider.requests).toHaveLength(1)

  await turnClock(20_000)
  await expect.poll(statuses(profile)).toEqual(Array(5).fill('done'))
  await expect.poll(() => notifications().map(([title]) => title)).toEqual(['4 runs: 4 finished'])
})

test('the global shortcut opens Quick ask, whose answer arrives in the window', async ({
  launch,
  profile,
}) => {
  const app = await launch({ args: ['--hidden'], env })
  await expect.poll(profile.hasRunner).toBe(true)
  run('xdotool', 'key', 'ctrl+shift+space')
  const find = () => app.windows().find((page) => page.url().endsWith('/quick.html'))
  await expect.poll(() => find() !== undefined).toBe(true)
  await find()!.getByRole('textbox', { name: 'Message' }).fill('Anything new?')
  await find()!.getByRole('button', { name: 'Ask' }).click()

  const chat = (await windowOf(app)).getByRole('main')
  await expect(chat.getByText('Hello from the test provider.')).toBeVisible()
  await expect.poll(windowCount(app)).toBe(1)
})
