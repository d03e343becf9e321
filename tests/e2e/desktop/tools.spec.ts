import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ElectronApplication } from '@playwright/test'
import { runNow } from '@core/actions/runs'
import { AWKWARD, FILESYSTEM, node, processesWith, startEverything } from '../../tools/servers'
import { expect, test, windowOf } from '../support/fixtures'
import type { Profile } from '../support/profile'

const KEY = 'mcp-key-0123456789'

/** The real server-filesystem behind a wrapper that logs what it is sent, and a stubborn server. */
async function addServers(profile: Profile, { loseAnswer = false, more = {} } = {}) {
  const scratch = test.info().outputPath()
  const folder = join(scratch, 'notes')
  const [sent, config] = [join(scratch, 'sent.log'), join(scratch, 'config.json')]
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'monday.txt'), 'Buy a kettle')
  const filter = loseAnswer ? ' | grep --line-buffered -v "Successfully wrote"' : ''
  const args = ['-c', `tee -a "$0" | "$@"${filter}`, sent, process.execPath, FILESYSTEM, folder]
  const odd = { ...node(AWKWARD, scratch, 'stubborn'), env: { API_KEY: KEY } }
  writeFileSync(
    config,
    JSON.stringify({ mcpServers: { fs: { command: 'sh', args }, odd, ...more } }),
  )
  await profile.zod('mcp', 'import', config, '--yes', '--trust-marks')
  return {
    folder,
    scratch,
    digest: join(folder, 'digest.txt'),
    writes: () => readFileSync(sent, 'utf8').split('"name":"write_file"').length - 1,
  }
}

async function openInbox(app: ElectronApplication) {
  const page = await windowOf(app)
  await page.getByRole('button', { name: /^Inbox/ }).click()
  return page.getByRole('main').getByRole('region', { name: 'Approval' })
}

function filesHolding(folder: string, text: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  )
  const holds = (bytes: Buffer) => bytes.includes(text) || bytes.includes(text, 0, 'utf16le')
  return files
    .map((file) => join(file.parentPath, file.name))
    .filter((path) => holds(readFileSync(path)))
}

test('with no window a run reads through MCP and asks before it writes; after a restart it writes once', async ({
  launch,
  profile,
  provider,
}) => {
  const remote = await startEverything('streamableHttp')
  const more = { all: { url: remote.url } }
  const { folder, scratch, digest, writes } = await addServers(profile, { more })
  provider.answer(({ toolResults }) => {
    const rounds = [
      { name: 'fs__list_directory', arguments: { path: folder } },
      { name: 'all__echo', arguments: { message: toolResults[0] } },
      { name: 'fs__write_file', arguments: { path: digest, content: toolResults[1] } },
    ]
    return rounds[toolResults.length] ? { toolCalls: [rounds[toolResults.length]!] } : 'Written.'
  })
  await profile.addTask({
    prompt: 'Digest my notes',
    schedule: { kind: 'once', at: Date.now() + 3_000 },
  })
  const hidden = await launch({ args: ['--hidden'] })
  await expect
    .poll(() => profile.rows('runs'))
    .toMatchObject([{ status: 'waiting', runner: 'main' }])
  expect(await hidden.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length)).toBe(0)
  expect(await profile.rows('leases')).toEqual([])
  expect(processesWith(scratch)).not.toEqual([])
  await hidden.close()
  await expect.poll(() => processesWith(scratch)).toEqual([])
  expect(writes()).toBe(0)

  const app = await launch()
  const card = await openInbox(app)
  await expect(card).toContainText('[FILE] monday.txt')
  await card.getByRole('button', { name: 'Allow once' }).click()
  await expect
    .poll(() => profile.rows('runs'))
    .toMatchObject([{ status: 'done', reply: 'Written.' }])
  expect(readFileSync(digest, 'utf8')).toBe('Echo: [FILE] monday.txt')
  expect(writes()).toBe(1)
  await remote.kill()

  await test.step('no secret is anywhere but in the secrets folder', async () => {
    const page = await windowOf(app)
    await page.getByRole('button', { name: 'Settings' }).click()
    await page.getByRole('button', { name: 'Tools' }).click()
    await page.getByRole('button', { name: 'More for odd' }).click()
    await page.getByRole('menuitem', { name: 'Restart' }).click()
    await page.getByRole('button', { name: 'More for odd' }).click()
    await page.getByRole('menuitem', { name: 'Show log' }).click()
    await expect(page.getByRole('dialog')).toContainText('started with [secret]')
    await profile.zod('export', join(profile.home, 'export.json'))
    await app.close()
    await expect.poll(() => processesWith(scratch)).toEqual([])
    expect(filesHolding(profile.home, KEY)).toEqual([
      expect.stringContaining(join(profile.home, 'secrets')),
    ])
    expect(filesHolding(profile.home, provider.env.OPENAI_API_KEY)).toEqual([])
    expect(filesHolding(profile.home, 'Digest my notes').join()).toContain('IndexedDB')
    expect(JSON.stringify(provider.requests)).not.toContain(KEY)
  })
})

test('killed in the middle of a granted write, a run asks instead of writing again', async ({
  launch,
  profile,
  provider,
}) => {
  const { scratch, digest, writes } = await addServers(profile, { loseAnswer: true })
  const calls = [
    { name: 'odd__pid', arguments: {} },
    { name: 'fs__write_file', arguments: { path: digest, content: 'once' } },
  ]
  provider.answer(({ toolResults }) => (toolResults.length > 0 ? 'Written.' : { toolCalls: calls }))
  const schedule = { kind: 'every', everyMs: 3_600_000 } as const
  const task = await profile.addTask({
    prompt: 'Write',
    schedule,
    grants: ['odd/pid', 'fs/write_file'],
  })
  const doomed = await launch({ args: ['--hidden'] })
  await expect.poll(profile.hasRunner).toBe(true)
  await runNow(profile, task.id)
  await expect.poll(() => existsSync(digest)).toBe(true)
  doomed.process().kill('SIGKILL')
  await expect.poll(() => processesWith(scratch)).toEqual([])

  const card = await openInbox(await launch())
  await expect(card).toContainText('may or may not have happened', { timeout: 60_000 })
  expect(writes()).toBe(1)
  await card.getByRole('button', { name: 'Treat as done' }).click()
  await expect
    .poll(() => profile.rows('runs'))
    .toMatchObject([{ status: 'done', reply: 'Written.' }])
  expect(writes()).toBe(1)
})
