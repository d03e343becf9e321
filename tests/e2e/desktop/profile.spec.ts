import { randomBytes } from 'node:crypto'
import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ElectronApplication } from '@playwright/test'
import { openDatabase } from '@host/sqlite'
import { expect, test, windowOf } from '../support/fixtures'
import { everythingArchived, everythingIn } from '../support/archive'
import { openDrawer } from '../support/drawer'

async function kill(app: ElectronApplication) {
  const child = app.process()
  child.kill('SIGKILL')
  await expect.poll(() => child.signalCode).toBe('SIGKILL')
}

function bytesIn(folder: string) {
  try {
    return readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .map((name) => statSync(join(folder, name)).size)
      .reduce((sum, size) => sum + size, 0)
  } catch {
    // The folder is not there yet, or a file in it has just gone.
    return 0
  }
}

test('a profile begun on the command line outlives the loss of either store', async ({
  launch,
  profile,
  provider,
}) => {
  const { home } = profile
  const add = (name: string, ...schedule: string[]) =>
    profile.zod('task', 'add', '--name', name, '--prompt', name, ...schedule)

  await test.step('a task added before the first start runs under --hidden', async () => {
    await add('Early', '--at', 'in 3 seconds')
    await add('Yearly', '--every', '365d')
    const app = await launch({ args: ['--hidden'] })
    await expect
      .poll(() => profile.rows('runs'))
      .toMatchObject([{ status: 'done', runner: 'main' }])
    expect(await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length)).toBe(0)
    await expect.poll(() => profile.zod('search', 'hello')).toContain('Early')
    await kill(app)
  })

  await test.step('with the app closed, commands read the archive and refuse to write', async () => {
    expect(await profile.zod('task', 'list')).toContain('Yearly')
    expect(await profile.zod('search', 'hello')).toContain('Hello from the test provider.')
    await expect(add('Refused', '--every', '1h')).rejects.toThrow('Start it')
  })

  let before = await everythingIn(profile.store)

  await test.step("without Chromium's storage, everything is back and no run repeats", async () => {
    rmSync(join(home, 'electron'), { recursive: true, maxRetries: 10 })
    const app = await launch()
    const page = await windowOf(app)
    await expect(page.getByText('were loaded from the archive')).toBeVisible()
    expect(await everythingIn(profile.store)).toEqual(before)

    const { row } = await openDrawer(page)
    await expect(row('Early')).toBeVisible()
    await add('While open', '--every', '365d')
    await expect(row('While open')).toBeVisible()
    // A run that has been through the scheduler shows that it has looked at the older tasks too.
    await profile.zod('task', 'run', 'While open')
    expect(provider.requests).toHaveLength(2)
    before = await everythingIn(profile.store)
    await app.close()
  })

  await test.step('with junk for an archive, nothing is lost', async () => {
    for (const end of ['-wal', '-shm']) rmSync(join(home, `zod.sqlite${end}`), { force: true })
    writeFileSync(join(home, 'zod.sqlite'), randomBytes(100_000))
    await expect(profile.zod('task', 'list')).rejects.toThrow('Start Zod')
    await launch({ args: ['--hidden'] })
    await expect.poll(() => everythingArchived(home)).toEqual(before)
    expect(await everythingIn(profile.store)).toEqual(before)
  })
})

test('every row survives a takeover that is killed halfway', async ({ launch, profile }) => {
  const notes = Array.from({ length: 1_000 }, (_, n) => ({
    id: `note-${n}`,
    note: randomBytes(500).toString('base64'),
  }))
  await profile.put('carryover', ...notes)
  const before = await everythingIn(profile.store)

  // While the test holds the write lock, the takeover can load rows but cannot finish.
  const db = openDatabase(join(profile.home, 'zod.sqlite')).exec('BEGIN IMMEDIATE')
  const app = await launch({ args: ['--hidden'] })
  await expect
    .poll(() => bytesIn(join(profile.home, 'electron/IndexedDB')))
    .toBeGreaterThan(200_000)
  await kill(app)
  db.close()

  await profile.put('carryover', { id: 'written-after-the-kill' })
  await launch({ args: ['--hidden'] })
  await expect.poll(profile.hasRunner).toBe(true)
  expect(await profile.rows('carryover')).toHaveLength(before.length + 1)
  expect((await everythingIn(profile.store)).slice(0, -1)).toEqual(before)
})
