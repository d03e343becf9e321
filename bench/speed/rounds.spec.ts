import { execFile } from 'node:child_process'
import { mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from '../../tests/e2e/support/fixtures'
import { report } from '../figures'
import { prose } from '../seed'

test('a long run with 20 kB results, in a 32k context', async ({ profile, provider }, {
  outputDir,
}) => {
  mkdirSync(outputDir, { recursive: true })
  const zod = (...args: string[]) =>
    promisify(execFile)(process.execPath, ['bin/zod.js', ...args], {
      env: profile.env,
      maxBuffer: 1e8,
    })
  const size = () => statSync(join(profile.home, 'zod.sqlite')).size
  await zod('model', 'set', 'test-model', '--context', '32k')

  async function costOf(rounds: number) {
    for (let n = 0; n < rounds; n++) writeFileSync(join(outputDir, `${n}.txt`), prose(20_000))
    let made = 0
    provider.answer(() =>
      made < rounds
        ? { toolCalls: [{ name: 'read_file', arguments: { path: `${made++}.txt` } }] }
        : 'Read.',
    )
    provider.requests.length = 0
    const before = size()
    const { stdout } = await zod('ask', 'Read.', '--rounds', '200', '--folder', outputDir, '--json')
    expect(JSON.parse(stdout)).toMatchObject({ status: 'done', flags: [] })
    // From the second request on, which leaves out starting up.
    const ms = provider.requests.at(-1)!.receivedAt - provider.requests[1]!.receivedAt
    return { ms: ms / (rounds - 1), kB: (size() - before) / rounds / 1e3 }
  }

  const [short, long] = [await costOf(60), await costOf(180)]
  report('time for a round, of 180', long.ms, 1.5 * short.ms, 'ms', short.ms)
  report('disk for a round, of 180', long.kB, 1.5 * short.kB, 'kB', short.kB)
})
