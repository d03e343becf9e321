import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call } from '../core/world'
import { commandLinesWith } from '../support/processes'
import type { Script } from '../support/provider'
import { openShell, until } from './shell'

const run = (command: string) => call('run_command', { command })

/** A repository whose one test fails. `pause` makes the test hang, once it has noted its start. */
function repositoryIn(folder: string, pause = '') {
  const path = join(folder, 'project')
  mkdirSync(path)
  const files = {
    'package.json': JSON.stringify({ scripts: { test: `node check.js ${pause}` } }),
    '.gitignore': 'starts\n',
    'sum.js': 'exports.sum = (a, b) => a - b\n',
    'check.js': `require('fs').appendFileSync('starts', 'x')
      if (process.argv[2]) setInterval(() => {}, 1000)
      else require('assert').equal(require('./sum').sum(2, 3), 5, 'sum is wrong')`,
  }
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text)
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: path, encoding: 'utf8' }).trim()
  git('init', '-q', '-b', 'main')
  git('config', 'user.name', 'Test')
  git('config', 'user.email', 'test@example.com')
  git('add', '.')
  git('commit', '-qm', 'Start')
  return {
    path,
    git,
    starts: () => readFileSync(join(path, 'starts'), { encoding: 'utf8', flag: 'a+' }),
  }
}

/** Each move depends on what the last tool returned, so a wrong result ends the run early. */
const MOVES = [
  [/^/, run('git status --short --branch')],
  [/## main/, run('npm test')],
  [/sum is wrong/, call('search_files', { query: 'exports.sum' })],
  [/sum\.js/, call('read_file', { path: 'sum.js' })],
  [/a - b/, call('edit_file', { path: 'sum.js', old: 'a - b', new: 'a + b' })],
  [/sum\.js/, run('npm test')],
  [/status:? 0/i, run('git checkout -b zod/fix')],
  [/zod\/fix/, run('git commit -am "Add the numbers"')],
  [/1 file changed/, 'Fixed on zod/fix.'],
] as const

const mechanic: Script = ({ toolResults }) => {
  const [expected, move] = MOVES[toolResults.length]!
  return expected.test(toolResults.at(-1) ?? '') ? move : `Unexpected: ${toolResults.at(-1)}`
}

test('the nightly starter tests, edits, tests again and commits to a branch, with no approval', async (context) => {
  const shell = await openShell(context, mechanic)
  const { path, git, starts } = repositoryIn(shell.folder)
  await shell.json('starter', 'add', 'nightly-repository', path)

  const result = await shell.json('task', 'run', 'Nightly repository')
  expect(result).toMatchObject({ status: 'done', reply: 'Fixed on zod/fix.', flags: [] })
  expect(result.toolCalls).toHaveLength(8)
  expect(starts()).toBe('xx')
  expect(git('log', '--format=%s', 'main..zod/fix')).toBe('Add the numbers')
  expect(git('show', 'zod/fix:sum.js')).toContain('a + b')
  expect(git('show', 'main:sum.js')).toContain('a - b')
  expect(shell.provider.requests[0]!.messages[0]!.content).toContain(path)
}, 120_000)

test('killed during its tests, it leaves no process, asks, and does not run them again', async (context) => {
  const shell = await openShell(context, mechanic)
  const mark = crypto.randomUUID()
  const { path, starts } = repositoryIn(shell.folder, mark)
  await shell.json('starter', 'add', 'nightly-repository', path)
  await shell.json('task', 'edit', 'Nightly repository', '--when', 'in 2 seconds')

  const daemon = await shell.serve('daemon')
  await until(() => starts() === 'x')
  await daemon.stop('SIGKILL')
  await until(() => commandLinesWith(mark).length === 0)

  await shell.serve('daemon')
  const waiting = await until(async () => (await shell.json('runs', '--waiting'))[0])
  expect(waiting.asks).toMatchObject([{ kind: 'unknown', arguments: { command: 'npm test' } }])
  expect(starts()).toBe('x')
}, 120_000)
