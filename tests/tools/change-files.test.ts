import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { allowFolder } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { DAY_MS } from '@core/util/clock'
import { pruneUndo } from '@host/tools/undo'
import { tempFolder } from '../support/folder'
import { PATIENT, startHost } from './support'

const never = new AbortController().signal
const GRANTS = ['write_file', 'edit_file', 'move_file']

async function withFiles(files: Record<string, string | Buffer> = {}) {
  const host = await startHost()
  const folder = await allowFolder(host.fetch, tempFolder())
  const at = (name: string) => join(folder, name)
  function put(name: string, content: string | Buffer) {
    fs.mkdirSync(dirname(at(name)), { recursive: true })
    fs.writeFileSync(at(name), content)
  }
  for (const [name, content] of Object.entries(files)) put(name, content)
  return {
    ...{ host, folder, at, put },
    /** Every file's text, and every empty folder. */
    tree: () =>
      Object.fromEntries(
        fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).flatMap((name) => {
          if (fs.statSync(at(name)).isFile()) return [[name, fs.readFileSync(at(name), 'utf8')]]
          return fs.readdirSync(at(name)).length === 0 ? [[name, 'an empty folder']] : []
        }),
      ),
    async act(name: string, input: Record<string, unknown>, runId = 'run') {
      const call = { name, arguments: input, access: { grants: GRANTS, folders: [] } }
      const step = { runId, key: 'main/0/0' }
      const outcome = await host.tools.call({ ...call, step, key: crypto.randomUUID() }, never)
      return 'result' in outcome
        ? [outcome.result.text, ...(outcome.result.notes ?? [])].join(' ')
        : ''
    },
    review: (name: string, input: Record<string, unknown>, grants: string[] = []) =>
      host.tools.review({ name, arguments: input, access: { grants, folders: [] } }, never),
    undo: (runId = 'run') => callHost(host.fetch, 'POST /api/undo', { runId }),
  }
}

const FORMS: Record<string, (text: string) => Buffer> = {
  LF: (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  CR: (text) => Buffer.from(text.replaceAll('\n', '\r')),
  'a BOM': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16 LE': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'mixed line ends': (text) => Buffer.from(text.replace('\n', '\r\n')),
}

test.each(Object.entries(FORMS))('an edit keeps the form of a file with %s', async (_, save) => {
  const { act, at } = await withFiles({ 'a.txt': save('café\n\ntwo 😀\nthree\nend') })
  const change = { path: 'a.txt', old: 'two 😀\nthree\n', new: '$& 2\n3\n3½\n' }
  expect(await act('edit_file', change)).toBe(`Edited ${at('a.txt')} at line 3.`)
  expect(fs.readFileSync(at('a.txt'))).toEqual(save('café\n\n$& 2\n3\n3½\nend'))
})

test('an append to a UTF-16 file is in UTF-16', async () => {
  const save = FORMS['UTF-16 BE']!
  const { act, at } = await withFiles({ log: save('one\n') })
  await act('write_file', { path: 'log', content: 'two é\n', append: true })
  expect(fs.readFileSync(at('log'))).toEqual(save('one\ntwo é\n'))
})

test('a call that cannot work says what to do, and nobody is asked', async () => {
  const files = {
    'a.js': 'if (a) {\n\tgo()\n}\ngo()\n',
    'b.js': '',
    'old.txt': Buffer.from([99, 233]),
  }
  const { review, tree } = await withFiles(files)
  const before = tree()
  const edit = (path: string, old: string) => ['edit_file', { path, old, new: 'x' }] as const
  for (const [[name, input], advice] of [
    [edit('a.js', 'go()'), 'at lines 2, 4. Nothing was changed. Add neighbouring lines'],
    [edit('a.js', 'if (a) {\n  go()'), 'From line 1 the file has:\nif (a) {\n\tgo()'],
    [edit('a.js', 'stop()'), 'Read the file again'],
    [edit('a.js', ''), 'use write_file'],
    [edit('old.txt', 'c'), 'save it as UTF-8'],
    [edit('gone.js', 'c'), 'Use list_files'],
    [edit('../a.js', 'c'), 'outside the allowed folders'],
    [['write_file', { path: 'a.js/b', content: '' }], 'part of its path is a file'],
    [['write_file', { path: 'new/', content: '' }], "ends in a file's name"],
    [['move_file', { from: 'a.js', to: 'b.js' }], 'never overwritten. Choose another name'],
    [['move_file', { from: 'a.js', to: '../a.js' }], 'outside the allowed folders'],
    [['move_file', { from: '.', to: 'in' }], 'an allowed folder itself'],
  ] as const)
    expect(await review(name, input)).toEqual({ error: expect.stringContaining(advice) })
  expect(tree()).toEqual(before)
})

test('an approval has the full path and a diff', PATIENT, async () => {
  const { review, at } = await withFiles({ 'a.txt': 'one\r\ntwo\r\n', 'b.bin': '\0' })
  const edit = { path: 'a.txt', old: 'two', new: '2' }
  expect((await review('edit_file', edit)).question).toEqual({
    text: `Edit ${at('a.txt')}?`,
    grant: 'edit_file',
    diff: '@@ -1,2 +1,2 @@\n one\n-two\n+2',
  })
  expect(await review('edit_file', edit, ['write_file'])).toEqual({ effect: 'act' })
  const write = async (path: string) =>
    (await review('write_file', { path, content: 'one' })).question
  expect(await write('c.txt')).toMatchObject({
    text: `Create ${at('c.txt')}?`,
    diff: '@@ -0,0 +1,1 @@\n+one',
  })
  expect((await write('a.txt'))?.diff).toMatch(/^\\ Its line ends .* change too\.\n.*-two/s)
  expect((await write('b.bin'))?.diff).toContain('No diff can be shown')
  const move = await review('move_file', { from: 'a.txt', to: 'done/' }, ['write_file'])
  expect(move.question?.text).toBe(`Move ${at('a.txt')} to ${at('done/a.txt')}?`)
})

test('a move takes a file into a folder, a whole folder, and a link but not its target', async () => {
  const { act, tree, at } = await withFiles({ a: '1', 'in/b': '2', c: '3' })
  fs.symlinkSync(at('c'), at('link'))
  await act('move_file', { from: 'a', to: 'in' })
  await act('move_file', { from: 'in', to: 'deep/out' })
  await act('move_file', { from: 'link', to: 'renamed' })
  expect(tree()).toEqual({ 'deep/out/a': '1', 'deep/out/b': '2', c: '3', renamed: '3' })
  expect(await act('move_file', { from: 'deep', to: 'deep/out' })).toContain('into itself')
})

test("no file tool writes a repository's hooks or config", async () => {
  const { act, at, folder, put } = await withFiles({ 'x.sh': 'x', 'bin/check': 'x', 'kit/a': 'x' })
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, stdio: 'ignore' })
  git('init')
  git('init', '--bare', 'bare')
  git('config', 'core.hooksPath', 'tools/hooks')
  git('config', 'include.path', '../shared.conf')
  put('.git/hooks/keep', '')
  fs.symlinkSync(at('bin/check'), at('.git/hooks/pre-push'))
  fs.symlinkSync(at('.git'), at('alias'))
  const guarded = '.git/hooks/pre-commit .git/config alias/config sub/.git .GIT/config bare/config'
  for (const path of `${guarded} tools/hooks/pre-commit shared.conf bin/check .gitconfig`.split(
    ' ',
  )) {
    expect(await act('write_file', { path, content: 'x' }), path).toContain("git's hooks")
    expect(await act('edit_file', { path, old: 'x', new: 'y' }), path).toContain("git's hooks")
    expect(await act('move_file', { from: 'x.sh', to: path }), path).toContain("git's hooks")
  }
  expect(await act('move_file', { from: 'kit', to: 'tools' })).toContain("git's hooks")
  expect(await act('move_file', { from: '.git', to: 'open' })).toContain("git's hooks")
  for (const path of ['.gitignore', '.github/ci.yml', 'src/hooks/use.js', 'config', 'tools/a'])
    expect(await act('write_file', { path, content: 'x' })).toContain('Wrote')
})

test('Undo takes back every kind of change, once', async () => {
  const { act, undo, tree } = await withFiles({ a: 'one', log: 'old\n', b: 'b', both: '1' })
  const before = tree()
  await act('edit_file', { path: 'a', old: 'one', new: 'two' })
  await act('edit_file', { path: 'a', old: 'two', new: 'three' })
  await act('move_file', { from: 'a', to: 'x/y/a' })
  await act('write_file', { path: 'x/y/a', content: 'four' })
  await act('write_file', { path: 'a', content: 'in its place' })
  await act('write_file', { path: 'new/c', content: 'c' })
  await act('write_file', { path: 'log', content: 'new\n', append: true })
  await act('write_file', { path: 'both', content: '2', append: true })
  await act('write_file', { path: 'both', content: '3' })
  const undone = await undo()
  expect(undone.map((each) => each.undone)).toEqual(Array(7).fill(true))
  expect(tree()).toEqual(before)
  await act('write_file', { path: 'new/c', content: 'c' }, 'later')
  expect(await undo()).toEqual(undone)
  expect(tree()).toEqual({ ...before, 'new/c': 'c' })
})

test('Undo leaves and names what someone has touched since', async () => {
  const { act, undo, tree, put, at } = await withFiles({ a: '1', b: '1', c: '1', d: '1', e: '1' })
  for (const path of ['a', 'b', 'd', 'e', 'new']) await act('write_file', { path, content: '2' })
  await act('move_file', { from: 'c', to: 'moved' })
  for (const name of ['a', 'c', 'd', 'new']) put(name, 'mine')
  expect(await act('write_file', { path: 'd', content: '3' })).toContain('Undo cannot restore')
  await act('write_file', { path: 'e', content: '3' }, 'later')

  const left = (await undo()).filter(({ problem }) => problem).map(({ path }) => path)
  expect(left).toEqual(['a', 'd', 'e', 'new', 'moved'].map(at))
  expect(tree()).toEqual({ a: 'mine', b: '1', c: 'mine', d: '3', e: '3', moved: '1', new: 'mine' })
  await undo('later')
  await undo()
  expect(tree().e).toBe('1')
})

test('saved copies are bounded, count in the space used, and are pruned', async () => {
  const { act, undo, host } = await withFiles({ big: Buffer.alloc(20_000_001), a: 'x'.repeat(1e5) })
  const used = async () => (await callHost(host.fetch, 'GET /api/space')).undoBytes
  expect(await act('write_file', { path: 'big', content: '' })).toContain(
    'too large to keep a copy',
  )
  for (const content of ['1', '2']) await act('write_file', { path: 'a', content })
  await pruneUndo(host.home, Date.now() + 29 * DAY_MS)
  expect(await used()).toBeGreaterThan(100_000)
  expect(await used()).toBeLessThan(102_000)
  await pruneUndo(host.home, Date.now() + 31 * DAY_MS)
  expect([await used(), await undo()]).toEqual([0, []])
})

test(
  'files are found by name and by text at any depth, and what is skipped is said',
  PATIENT,
  async () => {
    const { host, at, put } = await withFiles({
      'a.md': 'TODO: one (1+1)',
      'deep/er/b.MD': FORMS['UTF-16 LE']!('\nCafé todo'),
      'deep/c.txt': 'todo',
      'deep/d.bin': 'todo\0',
      'node_modules/e.md': 'todo',
    })
    const outside = tempFolder()
    fs.writeFileSync(join(outside, 'f.md'), 'todo')
    fs.symlinkSync(outside, at('link'))
    const names = async (input: object) =>
      (await host.say('list_files', input)).match(/^\S+(?=\t)/gm)?.sort()
    expect(await names({ pattern: '*.md' })).toEqual(['a.md', 'deep/er/b.MD'])
    expect(await names({ path: 'deep', pattern: 'er/**' })).toEqual(['deep/er/b.MD'])

    const search = (input: object) => host.say('search_files', input)
    expect((await search({ query: 'todo' })).split('\n')).toEqual([
      'a.md:1: TODO: one (1+1)',
      'deep/c.txt:1: todo',
      'deep/er/b.MD:2: Café todo',
      expect.stringMatching(
        /Links were not followed.*Skipped node_modules.*1 file, such as deep\/d.bin/,
      ),
    ])
    expect(await search({ query: '(1+1)', path: 'a.md' })).toBe('a.md:1: TODO: one (1+1)')
    expect(await search({ query: '^to.o$', regex: true, path: 'deep', pattern: '*.txt' })).toBe(
      'deep/c.txt:1: todo',
    )
    expect(await search({ query: '(', regex: true })).toContain('leave regex out')
    put('many.txt', 'hit\n'.repeat(201))
    expect(await search({ query: 'hit' })).toContain('the first 200 matches')

    await allowFolder(host.fetch, dirname(host.home))
    expect(await search({ query: 'allowed', path: dirname(host.home) })).toBe(
      'No match in 0 files.',
    )
  },
)

test('the newer file tools are offered only with a folder, which the model is told', async () => {
  const { host, folder } = await withFiles()
  const list = (noFolders: boolean) =>
    host.tools.list(null, never, { grants: [], folders: [], noFolders })
  const [{ tools: few }, { tools: all, briefing }] = [await list(true), await list(false)]
  const added = all.filter(
    ({ name }) => name.includes('_file') && !few.some((each) => each.name === name),
  )
  expect(added.map(({ name }) => name)).toEqual(['search_files', 'edit_file', 'move_file'])
  expect(briefing).toContain(`Your folder is ${folder}, and relative paths start there.`)
})
