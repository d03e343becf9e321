import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { allowFolder, readAttachment } from '@core/api/calls'
import type { Subprocess } from '@host/base/context'
import { createJobPool } from '@host/base/job-pool'
import { forkNode } from '@host/base/subprocess'
import type * as Calculator from '@host/tools/calculator.jobs'
import { openShell, until } from '../cli/shell'
import { makeDocx, makePdf } from '../support/documents'
import { tempFolder } from '../support/folder'
import { startHost } from './support'

const hourly = { kind: 'every', everyMs: 3_600_000 } as const
const ENDLESS = '(1e9)!'

test('a daemon with a small heap refuses documents past the limits, and runs other tasks meanwhile', async (context) => {
  const { profile, folder, serve, site, zod } = await openShell(
    context,
    ({ prompt, toolResults }) => {
      if (toolResults[0]) return toolResults[0]
      const [name = '', target] = prompt.split(/\s/)
      return target ? { toolCalls: [{ name, arguments: { path: target, url: target } }] } : 'Beat.'
    },
  )
  mkdirSync(join(folder, 'files'))
  writeFileSync(join(folder, 'files/big.docx'), makeDocx(1_500))
  await zod('folder', 'add', 'files')
  let pageSent = false
  const url = await site((_, response) =>
    response.end(`<html>${'<div>'.repeat(900_000)}`, () => (pageSent = true)),
  )
  const run = async (prompt: string) =>
    profile.run((await profile.addTask({ prompt, schedule: hourly })).id)
  profile.env.NODE_OPTIONS = '--max-old-space-size=100'
  const daemon = await serve('daemon')

  const refusals = Promise.all([run('read_file big.docx'), run(`fetch_url ${url}`)])
  await until(() => pageSent)
  const other = await run('Other')
  const [document, page] = await refusals

  expect(document.reply).toBe('Error: Reading big.docx needed more than 800 MB of memory.')
  expect(page.reply).toBe('Error: Reading the page took longer than 4 seconds.')
  expect(other.status).toBe('done')
  expect(other.finishedAt).toBeLessThan(page.finishedAt!)
  expect((await daemon.stop('SIGTERM')).status).toBe(0)
})

test('every page of a PDF is read, as is long plain text, but not a document with too much text', async () => {
  const { fetch } = await startHost()
  const read = (name: string, bytes: BlobPart) => readAttachment(fetch, new File([bytes], name))
  const lines = [1, 2, 3].map((n) => `[Page ${n}]\nThis is a line of text on page ${n}.`)
  expect(await read('a.pdf', makePdf(3, 1))).toMatchObject({ text: lines.join('\n\n') })
  expect(await read('a.txt', 'é\r\n'.repeat(500_000))).toMatchObject({
    text: 'é\n'.repeat(500_000),
  })
  const refusal = await read('a.docx', makeDocx(26)).then(() => 'It was read.', String)
  expect(refusal).toContain('more than 25 million characters')
})

test('a pool runs no more jobs than it may, reuses its process, and stops a job on request', async () => {
  const started: Subprocess[] = []
  const fork = (script: string, args: string[]) =>
    started[started.push(forkNode(script, args)) - 1]!
  const pool = createJobPool<typeof Calculator>(
    { fork },
    { module: 'calculator', processes: 1, memoryMb: 300 },
  )
  onTestFinished(pool.close)
  const run = (sum: string, signal?: AbortSignal) =>
    pool.run('calculate', [sum], { what: 'A sum', timeLimitMs: 50_000, signal })
  expect(started).toHaveLength(0)
  expect(await Promise.all([run('1 + 1'), run('2 + 2')])).toEqual(['2', '4'])
  expect(started).toHaveLength(1)

  const [running, waiting] = [new AbortController(), new AbortController()]
  const jobs = [run(ENDLESS, running.signal), run('3 + 3', waiting.signal), run('4 + 4')]
  waiting.abort(new Error('Withdrawn'))
  await expect(jobs[1]).rejects.toThrow('Withdrawn')
  running.abort(new Error('Cancelled'))
  await expect(jobs[0]).rejects.toThrow('Cancelled')
  expect(await jobs[2]).toBe('8')

  const crashed = run(ENDLESS)
  started.at(-1)!.kill()
  await expect(crashed).rejects.toThrow('A sum failed: its process ended with SIGKILL')
})

test("a busy job's process ends when its host is killed", async (context) => {
  const toolCalls = [{ name: 'calculator', arguments: { expression: ENDLESS } }]
  const { start } = await openShell(context, () => ({ toolCalls }))
  const processes = () =>
    execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes('jobs/main.js'))
      .map((line) => line.trim().split(/\s+/))
  const host = start('ask', 'Go')
  const [pid] = await until(() => processes().find(([, parent]) => parent === `${host.pid}`))
  // Usually it is calculating by then. It has to end whatever it is doing.
  await sleep(1_500)
  await host.stop('SIGKILL')
  await expect.poll(() => processes().filter(([each]) => each === pid)).toEqual([])
})

test('write_file keeps the mode of a file, and links to it', async () => {
  const { say, fetch } = await startHost()
  const folder = tempFolder()
  const at = (name: string) => join(folder, name)
  await allowFolder(fetch, folder)
  writeFileSync(at('script'), 'old text')
  chmodSync(at('script'), 0o770)
  symlinkSync(at('script'), at('soft'))

  await say('write_file', { path: 'soft', content: 'new' })
  expect(lstatSync(at('soft')).isSymbolicLink()).toBe(true)
  expect([readFileSync(at('script'), 'utf8'), statSync(at('script')).mode & 0o777]).toEqual([
    'new',
    0o770,
  ])
  linkSync(at('script'), at('hard'))
  for (const content of ['a longer text', 'short']) {
    await say('write_file', { path: 'script', content })
    expect(readFileSync(at('hard'), 'utf8')).toBe(content)
  }
  expect(readdirSync(folder).sort()).toEqual(['hard', 'script', 'soft'])
})

test.runIf(process.platform === 'linux')(
  'when there is no room, write_file leaves every file as it was',
  async () => {
    const { say, fetch } = await startHost()
    const folder = tempFolder()
    await allowFolder(fetch, folder)
    for (const name of ['plain', 'linked']) writeFileSync(join(folder, name), 'old\n')
    linkSync(join(folder, 'linked'), join(folder, 'twin'))
    // Past this limit on a file's size, a write is cut short and the next fails, as on a full disk.
    const limitFiles = (bytes: string) =>
      execFileSync('prlimit', [`--pid=${process.pid}`, `--fsize=${bytes}:`])
    limitFiles('5000000')
    onTestFinished(() => void limitFiles('unlimited'))

    const content = 'new line\n'.repeat(600_000)
    for (const path of ['plain', 'linked', 'new']) {
      for (const append of [false, true])
        expect(await say('write_file', { path, content, append })).toMatch(
          /^Error: Cannot write .*Nothing was changed/,
        )
    }
    const files = readdirSync(folder)
      .sort()
      .map((name) => [name, readFileSync(join(folder, name), 'utf8')])
    expect(files).toEqual(['linked', 'plain', 'twin'].map((name) => [name, 'old\n']))
  },
)
