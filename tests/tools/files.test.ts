import {
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { sendChat } from '@core/actions/chat'
import { allowFolder, readAttachment } from '@core/api/calls'
import { MAX_ATTACHMENT_BYTES } from '@core/util/limits'
import { tempFolder } from '../support/folder'
import { startHost } from './support'

async function withFolder() {
  const host = await startHost()
  const outside = tempFolder()
  const folder = join(outside, 'notes')
  mkdirSync(folder)
  await allowFolder(host.fetch, folder)
  return { ...host, folder, outside }
}

const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url))

test('files are written, appended to, listed with their dates and read', async () => {
  const { say, folder } = await withFolder()
  await say('write_file', { path: 'a.txt', content: 'one' })
  await say('write_file', { path: join(folder, 'a.txt'), content: ' two', append: true })
  await say('write_file', { path: 'new/b.txt', content: '', append: null })
  utimesSync(join(folder, 'a.txt'), 0, 86_400)

  expect(await say('read_file', { path: 'a.txt' })).toBe('one two')
  expect(await say('read_file', { path: 'a.txt', offset: 4 })).toBe('two')
  expect(await say('list_files')).toMatch(
    /\nnew\tfolder\t.*\na.txt\t7 bytes\t1970-01-02T00:00:00.000Z$/,
  )
  expect(await say('read_file', { path: 'gone.txt' })).toMatch(/^Error: .*gone.txt does not exist/)
})

test('neither .. nor a link leaves an allowed folder', async () => {
  const { say, observe, folder, outside } = await withFolder()
  writeFileSync(join(outside, 'private.txt'), 'private')
  mkdirSync(`${folder}-other`)
  symlinkSync(outside, join(folder, 'out'))
  symlinkSync(join(outside, 'private.txt'), join(folder, 'file'))
  symlinkSync(join(outside, 'made.txt'), join(folder, 'dangling'))

  for (const path of [
    '../private.txt',
    'out/private.txt',
    'file',
    'out/made.txt',
    `${folder}-other/made.txt`,
  ]) {
    expect(await say('read_file', { path })).toContain('outside the allowed folders')
    expect(await say('write_file', { path, content: 'x' })).toContain('outside the allowed folders')
    expect((await observe({ kind: 'path', path })).status).toBe('error')
  }
  expect(await say('list_files', { path: 'out' })).toContain('outside the allowed folders')
  expect(await say('write_file', { path: 'dangling', content: 'x' })).toContain('leads nowhere')
  expect(readFileSync(join(outside, 'private.txt'), 'utf8')).toBe('private')
  expect(existsSync(join(outside, 'made.txt'))).toBe(false)
})

test("a task's folders narrow the allowed ones and never widen them, and the profile is always closed", async () => {
  const { say, fetch, post, home, folder, outside } = await withFolder()
  mkdirSync(join(folder, 'inner'))
  expect(await say('list_files', { path: folder }, { folders: [join(folder, 'inner')] })).toContain(
    'outside',
  )
  expect(await say('list_files', { path: outside }, { folders: [outside] })).toContain(
    'No folder is allowed',
  )

  await expect(allowFolder(fetch, home)).rejects.toThrow('closed to tools')
  await expect(allowFolder(fetch, join(folder, 'gone'))).rejects.toThrow('There is no folder at')
  await allowFolder(fetch, dirname(home))
  expect(await say('read_file', { path: join(home, 'folders.json') })).toContain('closed to tools')
  expect(await say('write_file', { path: join(home, 'mcp.json'), content: '{}' })).toContain(
    'closed to tools',
  )
  await post('folders/remove', { path: folder })
  expect(await say('list_files', { path: folder })).toContain('outside')
})

test('an action happens once for its key, across a restart too', async () => {
  const { call, tools, close, home, folder } = await withFolder()
  const append = { path: 'log.txt', content: 'x', append: true }
  expect(await tools.recall('k', Date.now())).toBe('absent')
  const [first, second] = await Promise.all([
    call('write_file', append, { key: 'k' }),
    call('write_file', append, { key: 'k' }),
  ])
  expect(second).toEqual(first)
  await close()

  const next = await startHost({ home })
  expect({ result: await next.tools.recall('k', Date.now()) }).toEqual(first)
  expect(await next.call('write_file', append, { key: 'k' })).toEqual(first)
  expect(await next.call('write_file', append)).toMatchObject({ result: { status: 'error' } })
  expect(
    (await next.observe({ kind: 'tool', tool: 'write_file', arguments: append })).text,
  ).toContain('cannot be watched')
  expect(readFileSync(join(folder, 'log.txt'), 'utf8')).toBe('x')
})

test('an action from before the record was lost is unknown, so that it is not repeated', async () => {
  const { call, close, home } = await withFolder()
  const intendedAt = Date.now()
  await call('write_file', { path: 'a.txt', content: 'x' }, { key: 'k' })
  await close()
  // Without its mark too, the profile starts again with an empty archive.
  for (const name of ['zod.sqlite', 'archive-id']) rmSync(join(home, name))
  const { tools } = await startHost({ home })
  expect(await tools.recall('k', intendedAt)).toBe('unknown')
})

test('a watch sees a change anywhere in a long file, and a new file in a folder', async () => {
  const { observe, folder } = await withFolder()
  const look = async (path: string) => (await observe({ kind: 'path', path })).text
  const empty = await look(folder)
  expect(await look(folder)).toBe(empty)
  writeFileSync(join(folder, 'log.txt'), `${'a'.repeat(1e6)}1`)
  const before = await look('log.txt')
  writeFileSync(join(folder, 'log.txt'), `${'a'.repeat(1e6)}2`)
  expect((await look('log.txt')) === before).toBe(false)
  expect(await look(folder)).toContain('log.txt\t1000001 bytes')
})

test('history is found by words, or listed from a time on', async () => {
  const { say, store } = await startHost()
  const chat = (text: string, hoursAgo: number) =>
    sendChat(
      { store, clock: { now: () => Date.now() - hoursAgo * 3_600_000, after: () => () => {} } },
      { text },
    )
  await chat('Old heat pumps', 100)
  await chat('New heat pumps', 0)
  await chat('Dinner plans', 0)

  expect(await say('search_history', { query: 'pumps' })).toMatch(
    /user: Old heat pumps\n.*user: New heat pumps$/,
  )
  for (const since of [
    '24 hours',
    'last 2 days',
    'yesterday',
    new Date(Date.now() - 3_600_000).toISOString(),
  ]) {
    const found = await say('search_history', { since })
    expect([found.includes('Old'), found.includes('New'), found.includes('Dinner')], found).toEqual(
      [false, true, true],
    )
  }
  expect(await say('search_history', { since: 'a while' })).toMatch(
    /^Error: "a while" is not a time/,
  )
})

test('text, PDF, docx and images are read as attachments', async () => {
  const { fetch } = await startHost()
  const read = (name: string, bytes: BlobPart) => readAttachment(fetch, new File([bytes], name))
  const csv = 'name,city\nZoë,Köln\n'
  const windows = `\uFEFF${csv.replaceAll('\n', '\r\n')}`
  for (const bytes of [
    csv,
    windows,
    Buffer.from(windows, 'utf16le'),
    Buffer.from(windows, 'utf16le').swap16(),
  ]) {
    expect(await read('a b&c.csv', bytes)).toEqual({ kind: 'text', name: 'a b&c.csv', text: csv })
  }
  expect(await read('page.html', '<meta charset="koi8-r">é')).toMatchObject({
    text: '<meta charset="koi8-r">é',
  })
  expect(await read('report.pdf', sample('report.pdf'))).toMatchObject({ text: 'Quarterly report' })
  expect(await read('plan.DOCX', sample('plan.docx'))).toMatchObject({
    text: 'Plan for Zoë\n\nItem | Cost\nPump | 900',
  })
  const photo = sample('../../readers/samples/meter.jpg')
  expect(await read('photo.png', photo)).toEqual({
    kind: 'image',
    name: 'photo.png',
    dataUrl: `data:image/jpeg;base64,${photo.toString('base64')}`,
  })

  await expect(read('old.csv', Buffer.from(csv, 'latin1'))).rejects.toThrow(
    'old.csv is not UTF-8 text',
  )
  await expect(read('tool.bin', Buffer.from([1, 0, 2]))).rejects.toThrow('tool.bin is not text')
  await expect(read('none.txt', '')).rejects.toThrow('none.txt is empty')
  await expect(read('bad.pdf', 'nothing')).rejects.toThrow('bad.pdf is not a readable PDF')
  await expect(read('bad.docx', 'nothing')).rejects.toThrow('bad.docx is not a readable docx')
  await expect(read('sums.ods', 'PK')).rejects.toThrow('Save it as xlsx or CSV')
  await expect(read('big.txt', Buffer.alloc(MAX_ATTACHMENT_BYTES + 1))).rejects.toThrow(
    'big.txt is 25.1 MB, and the limit is 25 MB',
  )
})
