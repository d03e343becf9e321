import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs'
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { judgeSpace, type Check } from '@core/actions/doctor'
import { DAY_MS } from '@core/util/clock'
import { archivePath } from '@host/base/paths'
import { AWKWARD, node } from '../tools/servers'
import { openShell } from './shell'

const hourly = { kind: 'every', everyMs: 3_600_000 } as const
const statuses = ({ checks }: { checks: Check[] }) =>
  checks.map(({ area, status }) => `${area} ${status}`)
const about = ({ checks }: { checks: Check[] }, area: Check['area']) =>
  checks.filter((check) => check.area === area)

describe.concurrent('zod doctor', () => {
  test('it names each fix, spends no tokens, and passes once they are made', async (context) => {
    const { profile, provider, json, zod, write, serve } = await openShell(context, () => 'Hello.')
    const mcpServers = { good: node(AWKWARD), gone: { command: 'no-such-command' } }
    await zod('mcp', 'import', write('mcp.json', JSON.stringify({ mcpServers })), '--yes')
    await zod('task', 'run', (await profile.addTask({ prompt: 'Hi', schedule: hourly })).id)
    const [run] = await profile.rows('runs')
    await profile.put('runs', { ...run!, id: 'old', createdAt: Date.now() - 3 * DAY_MS })
    provider.requests.length = 0

    const report = await json('doctor')
    expect(report).toMatchObject({ ok: false, exitStatus: 1 })
    expect(statuses(report)).toEqual([
      'profile ok',
      'backup problem',
      'provider ok',
      'mcp ok',
      'mcp problem',
      'sandbox ok',
      'runner problem',
      'disk ok',
    ])
    expect((await zod('doctor')).stdout).toMatch(
      /zod backup create[^]*no-such-command was not found[^]*zod mcp disable "gone"[^]*zod daemon[^]*Found 3 problems/,
    )

    await zod('backup', 'create')
    await zod('mcp', 'disable', 'gone')
    await serve('daemon')
    expect(await zod('doctor')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Nothing needs fixing.'),
    })
    expect(provider.requests).toEqual([])
  })

  test('it reports a rejected key, and makes no profile where there is none', async (context) => {
    const { profile, json, site } = await openShell(context)
    const url = await site((_, response) =>
      response
        .writeHead(401, { 'content-type': 'application/json' })
        .end('{"error":{"message":"Bad key"}}'),
    )
    Object.assign(profile.env, { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'sk-wrong' })
    const report = await json('doctor')
    expect(about(report, 'profile')).toMatchObject([{ status: 'warning' }])
    expect(about(report, 'provider')).toMatchObject([
      { status: 'problem', fix: expect.stringContaining('OPENAI_API_KEY') },
    ])
    expect(existsSync(profile.home)).toBe(false)
  })

  function damageTheMiddle(path: string) {
    const file = openSync(path, 'r+')
    writeSync(
      file,
      Buffer.alloc(40_960, 0xff),
      0,
      40_960,
      Math.floor(statSync(path).size / 8_192) * 4_096,
    )
    closeSync(file)
  }

  test.for([
    ['missing', (path: string) => rmSync(path)],
    ['empty', (path: string) => truncateSync(path)],
    ['damaged', (path: string) => writeFileSync(path, 'Not a database. '.repeat(500))],
    ['damaged', damageTheMiddle],
  ] as const)(
    'for an archive that is %s, it names a backup that mends it',
    async ([harm, cause], context) => {
      const { profile, json } = await openShell(context)
      const memory = Array.from({ length: 3_000 }, (_, n) => ({
        id: `m${n}`,
        text: crypto.randomUUID(),
        createdAt: n,
      }))
      await profile.put('memory', ...memory)
      const { name } = await json('backup', 'create')
      cause(archivePath(profile.home))

      const report = await json('doctor')
      expect(report.exitStatus).toBe(1)
      expect(about(report, 'profile')).toMatchObject([
        {
          message: expect.stringContaining(`is ${harm}`),
          fix: `Run \`zod backup restore ${name}\`.`,
        },
      ])
      await json('backup', 'restore', name)
      expect((await json('doctor')).ok).toBe(true)
    },
  )

  test('it notices a second backup folder that has gone', async (context) => {
    const { folder, json } = await openShell(context)
    const copies = join(folder, 'copies')
    mkdirSync(copies)
    await json('backup', 'folder', copies)
    expect(about(await json('doctor'), 'backup')[1]).toMatchObject({ status: 'warning' })
    rmSync(copies, { recursive: true })
    expect(about(await json('doctor'), 'backup')[1]).toMatchObject({ status: 'problem' })
  })

  test('it says that a profile is read-only', async (context) => {
    const { profile, folder } = await openShell(context)
    await profile.addTask({ prompt: 'Hi', schedule: hourly })
    chmodSync(folder, 0o755)
    chmodSync(archivePath(profile.home), 0o444)
    chmodSync(profile.home, 0o555)
    // Root may write anywhere.
    const user = process.getuid?.() === 0 ? { uid: 65_534 } : {}
    const stdout = await new Promise<string>((resolve) =>
      execFile(
        process.execPath,
        ['bin/zod.js', 'doctor'],
        { env: profile.env, ...user },
        (_, out, err) => resolve(out + err),
      ),
    )
    chmodSync(profile.home, 0o700)
    expect(stdout).toMatch(
      /problem +Profile: .* cannot be written: permission is denied.\n +Fix: Give your user write access/,
    )
  })
})

test('a disk is too full when it has no room for a backup', () => {
  const status = (free: number, profile: number) => judgeSpace(free, profile, 'Free some.').status
  expect([status(1e8, 1e3), status(1e9, 2e9), status(3e9, 2e9)]).toEqual([
    'problem',
    'problem',
    'ok',
  ])
})
