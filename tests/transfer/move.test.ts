import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { callHost } from '@core/api/client'
import { addChannel } from '@core/delivery/channels/manage'
import { findDueWork } from '@core/runner/due-work'
import { healthProblem } from '@core/runner/health'
import { saveProvider } from '@core/llm/providers'
import { pauseAsMoved, readSettings, updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { exportProfile, streamExport } from '@core/transfer/export'
import { planImport } from '@core/transfer/import'
import { describePlan } from '@core/transfer/plan'
import { createSecrets } from '@host/base/secrets'
import { createMailAccounts } from '@host/mail/accounts'
import { openHost } from '@host/host'
import { seal } from '@host/move/seal'
import { openShell, until } from '../cli/shell'
import { tempFolder } from '../support/folder'
import { startProvider } from '../support/provider'
import { startTelegram } from '../support/telegram'
import { emptyProfile } from './profile'

const PASSPHRASE = 'café otter lantern'
const MCP_SERVER = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js')

type Profile = Awaited<ReturnType<typeof emptyProfile>>

async function exported({ store, hostFetch }: Profile) {
  const { sealed } = await callHost(hostFetch, 'POST /api/move/seal', { passphrase: PASSPHRASE })
  return text(streamExport(store, Date.now(), undefined, sealed))
}

const unlocked = async (
  to: Parameters<typeof planImport>[0],
  file: string,
  passphrase = PASSPHRASE,
) => (await planImport(to, file)).sealed!.unlock(passphrase)

/** Each secret has `hush` in it. */
async function laptop() {
  const profile = await emptyProfile()
  const { hostFetch, folder } = profile
  const [kept, gone, skill] = ['kept', 'gone', 'skill'].map((name) =>
    join(folder, name),
  ) as string[]
  for (const path of [kept!, gone!, join(skill!, 'more')]) mkdirSync(path, { recursive: true })
  writeFileSync(
    join(skill!, 'SKILL.md'),
    '---\nname: invoices\ndescription: Files them\n---\nSteps',
  )
  writeFileSync(join(skill!, 'more/logo.bin'), Buffer.from([0, 255, 128]))
  await callHost(hostFetch, 'POST /api/skills/add', { path: skill! })
  await callHost(hostFetch, 'POST /api/folders/allow', { path: kept! })
  await callHost(hostFetch, 'POST /api/secrets/set', {
    name: 'SHOP',
    hosts: ['shop.example'],
    value: 'hush-shop',
  })
  await callHost(hostFetch, 'POST /api/web-search', { engine: 'brave', key: 'hush-search' })
  await callHost(hostFetch, 'POST /api/heartbeat', { url: 'http://127.0.0.1:1/hush-beat' })
  await addChannel(profile, {
    kind: 'json',
    name: 'Home',
    input: { url: 'http://127.0.0.1:1/hush-home' },
  })
  await profile.load(`tasks:
    - { name: Prices, prompt: See shop.example, allow: "http_request:shop.example", daily: 9, folder: ${gone}, webhook: "http://127.0.0.1:1/hush-hook" }
    - { name: CI, prompt: Look, on-webhook: true }`)
  const { id: taskId } = (await profile.rows('tasks')).find(({ name }) => name === 'CI')!
  await callHost(hostFetch, 'POST /api/hooks/secret', { taskId })
  await createMailAccounts({ home: join(folder, 'home'), secrets: secretsOf(profile) }).save({
    name: 'work',
    imap: 'imaps://me%40mail.example@mail.example',
    password: 'hush-mail',
  })
  rmSync(gone!, { recursive: true })
  return { ...profile, kept: kept!, gone: gone! }
}

const secretsOf = ({ folder }: Profile) => createSecrets({ home: join(folder, 'home') })

function savedSecrets({ folder }: Pick<Profile, 'folder'>) {
  const at = join(folder, 'home/secrets')
  const names = existsSync(at) ? readdirSync(at).filter((name) => !name.endsWith('.json')) : []
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(at, name), 'utf8')]))
}

test('every secret arrives, none can be read in the file, and what is missing is named', async () => {
  const [from, to] = [await laptop(), await emptyProfile()]
  const file = await exported(from)
  expect(file + Buffer.from(JSON.parse(file).sealed.data, 'base64')).not.toContain('hush')
  expect(await exportProfile(from.store, 0)).not.toMatch(/hush|sealed/)

  // As a Mac types it, and as `echo` sends it.
  const plan = await unlocked(to, file, `${PASSPHRASE.normalize('NFD')}\r\n`)
  expect(JSON.stringify(plan)).not.toContain('hush')
  expect(plan.access.find(({ name }) => name === 'Prices')!.allows.join()).toContain('SHOP')
  expect(plan.notes).toEqual([
    `The allowed folder ${from.gone} does not exist on this computer, and is left out.`,
    `"Prices" needs what does not exist on this computer: ${from.gone}.`,
  ])
  expect(savedSecrets(to)).toEqual({})
  const importedAt = Date.now()
  await plan.apply({ withAccess: true })
  expect(describePlan(plan)).toBe('2 tasks, 9 secrets')
  const listening = (await to.rows('tasks')).find(({ name }) => name === 'CI')!
  expect(listening.anchorAt).toBeGreaterThanOrEqual(importedAt)

  expect(savedSecrets(to)).toEqual(savedSecrets(from))
  expect(Object.keys(savedSecrets(to))).toHaveLength(7)
  for (const route of [
    'GET /api/secrets',
    'GET /api/mail',
    'GET /api/skills',
    'GET /api/web-search',
  ] as const)
    expect(await callHost(to.hostFetch, route)).toEqual(await callHost(from.hostFetch, route))
  expect(await to.rows('channels')).toEqual(await from.rows('channels'))
  expect((await callHost(to.hostFetch, 'GET /api/folders')).allowed).toEqual([from.kept])
  expect([...readFileSync(join(to.folder, 'home/skills/invoices/more/logo.bin'))]).toEqual([
    0, 255, 128,
  ])

  await callHost(to.hostFetch, 'POST /api/secrets/set', {
    name: 'SHOP',
    hosts: ['shop.example'],
    value: 'newer',
  })
  const again = await unlocked(to, file)
  expect(again.notes.join()).toMatch(/Already here, and not replaced: .*the secret SHOP/)
  await again.apply({ withAccess: true })
  expect(await secretsOf(to).get('named:SHOP')).toContain('newer')
})

test('a wrong passphrase, a damaged file or declined access adds no secret', async () => {
  const [from, to] = [await laptop(), await emptyProfile()]
  const file = await exported(from)
  const { sealed } = JSON.parse(file)
  const changed = (part: object) =>
    JSON.stringify({ ...JSON.parse(file), sealed: { ...sealed, ...part } })
  await expect(unlocked(to, file, 'another passphrase')).rejects.toThrow('passphrase is wrong')
  for (const part of [{ data: sealed.data.slice(4) }, { iv: '' }, { contents: ['nothing much'] }])
    await expect(unlocked(to, changed(part))).rejects.toThrow('the file is damaged')
  await expect(unlocked(to, changed({ version: 2 }))).rejects.toThrow('newer Zod')
  await expect(unlocked(to, file.slice(0, -9))).rejects.toThrow('cut short')
  await expect(
    callHost(from.hostFetch, 'POST /api/move/seal', { passphrase: 'short' }),
  ).rejects.toThrow('at least 10')
  expect(await to.rows('tasks')).toEqual([])

  await (await unlocked(to, file)).apply({ withAccess: false })
  const { notes } = await to.load(file)
  expect(notes[0]).toMatch(
    /^Without the passphrase, these are left out: .*channel Home.*mail account work/,
  )
  expect(await to.rows('tasks')).toHaveLength(2)
  expect(savedSecrets(to)).toEqual({})
})

test('a page can neither take secrets out nor bring a command in without a yes from outside it', async () => {
  const folder = tempFolder()
  const questions: string[] = []
  let answer = false
  const host = await openHost({
    ...{ home: join(folder, 'home'), env: {}, log: console, holder: 'daemon' },
    confirm: async (_question, detail) => (questions.push(detail), answer),
    openExternal: async () => {},
  })
  onTestFinished(host.close)
  const page = (path: string, init?: RequestInit) =>
    host.handle(new Request(`http://zod${path}`, init))
  const locked = async (payload: object) => ({
    sealed: await seal(JSON.stringify(payload), [], PASSPHRASE),
    passphrase: PASSPHRASE,
  })
  const launch = {
    transport: 'stdio',
    command: 'not-installed',
    args: ['--token=hush-mcp'],
    env: {},
  }
  const server = {
    name: 'notes',
    enabled: true,
    trustMarks: false,
    choices: [],
    tools: null,
    launch,
  }
  const given = await locked({ mcpServers: [server], folders: [tempFolder()] })

  const preview = await callHost(page, 'POST /api/move/preview', given)
  expect(JSON.stringify(preview)).not.toContain('hush')
  expect(preview.notes).toEqual([
    'The MCP server notes needs what is not on this computer: not-installed.',
  ])
  await expect(callHost(page, 'POST /api/move/unseal', given)).rejects.toThrow('not confirmed')
  expect(questions).toEqual([
    expect.stringMatching(/not-installed --token=hush-mcp.*allowed folder/s),
  ])
  expect(await callHost(page, 'GET /api/mcp')).toEqual([])

  answer = true
  await callHost(page, 'POST /api/move/unseal', given)
  expect(await callHost(page, 'GET /api/mcp')).toMatchObject([{ name: 'notes' }])
  const stray = { name: 'a', source: '', files: [{ path: '../b', data: '' }] }
  await expect(
    callHost(page, 'POST /api/move/unseal', await locked({ skills: [stray] })),
  ).rejects.toThrow('outside its folder')

  answer = false
  await expect(callHost(page, 'POST /api/move/seal', { passphrase: PASSPHRASE })).rejects.toThrow(
    'not confirmed',
  )
})

test('the copy that stays behind rests until it is resumed, and a later export does not arrive paused', async () => {
  const [from, to] = [await emptyProfile(), await emptyProfile()]
  const timer = { id: 'tea', message: 'Tea', dueAt: Date.now(), everyMs: null, sessionId: null }
  await transact(from.store, (tx) => tx.put('timers', timer))
  await pauseAsMoved(from.store)
  expect((await findDueWork(from)).work).toMatchObject({ timers: [] })
  expect(await healthProblem(from)).toContain('moved')

  await to.load(await exported(from))
  expect(await readSettings(to.store)).toMatchObject({ pausedUntil: null })
  expect((await findDueWork(to)).work.timers).toHaveLength(1)

  await updateSettings(from.store, { pausedUntil: null })
  expect((await findDueWork(from)).work.timers).toHaveLength(1)
})

test('after a move, a task runs on the server with its key and its MCP server, and reports to Telegram', async (context) => {
  const [from, to, telegram] = [
    await openShell(context),
    await openShell(context),
    await startTelegram(),
  ]
  onTestFinished(telegram.close)
  const echo = { name: 'demo__echo', arguments: { message: 'moved in' } }
  const provider = await startProvider(({ toolResults }) => toolResults[0] ?? { toolCalls: [echo] })
  onTestFinished(provider.close)
  async function piping(input: string, shell: typeof from, ...args: string[]) {
    const command = shell.start(...args)
    command.input.end(input)
    return command.ended
  }

  await from.profile.connected((link) =>
    saveProvider(
      { ...link, clock: from.profile.clock },
      {
        id: 'own',
        name: 'Own',
        preset: 'custom',
        baseUrl: provider.baseUrl,
        models: [{ id: 'test-model' }],
        key: 'hush-key',
      },
    ),
  )
  const mcpServers = { demo: { command: process.execPath, args: [MCP_SERVER] } }
  await from.zod('mcp', 'import', from.write('mcp.json', JSON.stringify({ mcpServers })), '--yes')
  const added = await piping(
    telegram.token,
    from,
    'channel',
    'add',
    'telegram',
    '--api-root',
    telegram.origin,
    '--json',
  )
  await from.zod(
    ...'task add --name Echo --prompt Echo --manual --allow demo/echo --send telegram'.split(' '),
  )
  await from.serve('daemon')
  telegram.say(`/start ${JSON.parse(added.stdout).pairingCode}`)
  await until(
    async () => !(await from.profile.rows('channels'))[0]!.setup && telegram.state.openPolls === 1,
  )

  const file = join(to.folder, 'zod.json')
  const { stdout } = await piping(`${PASSPHRASE}\n`, from, 'export', file, '--secrets', '--pause')
  expect(stdout).toMatch(/the key of Own, the channel telegram, the MCP server demo.*paused/s)
  await until(() => telegram.state.openPolls === 0)

  expect(await piping('not the right one', to, 'import', file, '--secrets', '--yes')).toMatchObject(
    {
      status: 2,
      stderr: expect.stringContaining('passphrase is wrong'),
    },
  )
  expect(await to.profile.rows('tasks')).toEqual([])
  const { stderr } = await piping(PASSPHRASE, to, 'import', file, '--secrets', '--yes')
  expect(stderr).toContain(MCP_SERVER)

  await to.serve('daemon')
  telegram.say('/run Echo')
  await until(() => telegram.sent.some(({ text }) => text.includes('Echo: moved in')))
  expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer hush-key',
    'Bearer hush-key',
  ])
  expect(await from.profile.rows('runs')).toEqual([])
})
