import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { deleteSession } from '@core/actions/sessions'
import { search } from '@core/api/calls'
import type { Run } from '@core/schema'
import { systemClock } from '@core/util/clock'
import { message, put, session } from '../store/rows'
import { tempFolder } from '../support/folder'
import { command, hold } from './profile'

async function profileWith(...texts: string[]) {
  const home = tempFolder()
  const { store, hostFetch, close } = await command(home)
  await put(store, 'sessions', session('s', 'Garden notes'))
  await put(store, 'messages', ...texts.map((text, n) => message('s', n + 1, text)))
  const find = async (query: string) =>
    (await search(hostFetch, { query })).map(({ snippet }) => snippet)
  return { home, store, hostFetch, close, find }
}

test.each([
  ['cafe', 'Un CAFÉ crème'],
  ['crème', 'creme brulee'],
  ['cafe\u0301', 'café'],
  ['strasse', 'Die Straße'],
  ['lodz', 'Łódź'],
  ['istanbul', 'İstanbul'],
  ['ΟΔΟΣ', 'η οδός μας'],
  ['viet', 'Tiếng Việt'],
  ['天气', '今天天气很好'],
  ['猫', '我的猫在睡觉'],
  ['東京タワー', '明日は東京タワーに行きます'],
  ['ﾀﾜｰ', '東京タワー'],
  ['서울', '내일 서울에서 만나요'],
  ['ภาษา', 'ฉันเรียนภาษาไทย'],
  ['हिन्दी', 'मैं हिन्दी बोलता हूँ'],
  ['iphone', '新しいiPhoneを買った'],
  ['🍅', 'ripe🍅today'],
  ['toma', 'Tomatoes'],
  ['pump heat', 'A heat pump'],
  ['"heat', 'A heat pump'],
  ['NOT', 'It is not so'],
  ['a@example.org', 'Write to a@example.org soon'],
])('%s finds %s', async (query, text) => {
  const { find } = await profileWith('Something else 气天', text)
  expect(await find(query)).toEqual([text])
})

test('any text is a valid query, and a message is found by its own text', async () => {
  const { store, hostFetch } = await profileWith()
  const operator = fc.constantFrom('"', '*', ' OR ', 'NEAR(', '^', 'words:', '-', '\0', '\ud800')
  const unit = fc.oneof(operator, fc.string({ unit: 'grapheme', maxLength: 2 }))
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (noise) => {
      const text = `${noise} anchor`
      await put(store, 'messages', message('s', 1, text))
      expect(await search(hostFetch, { query: noise })).toBeInstanceOf(Array)
      expect(await search(hostFetch, { query: text })).toMatchObject([{ messageId: 's/1' }])
    }),
    { numRuns: 200 },
  )
})

test('hits come newest first and say where to open', async () => {
  const { store, hostFetch } = await profileWith('beans', 'more beans')
  const run = {
    trigger: 'schedule',
    title: 'Sowing',
    taskId: 't',
    waiting: null,
    createdAt: 0,
    dueAt: 0,
  }
  const delivered = { status: 'done', reply: 'more beans', sessionId: 's', messageId: 's/2' }
  const failed = {
    status: 'failed',
    reply: '',
    error: { message: 'No beans' },
    sessionId: null,
    messageId: null,
  }
  await put(store, 'runs', { ...run, ...delivered, id: 'r1', finishedAt: 2 } as Run)
  await put(store, 'runs', { ...run, ...failed, id: 'r2', finishedAt: 3 } as Run)

  expect(await search(hostFetch, { query: 'beans' })).toMatchObject([
    { kind: 'run', runId: 'r2', title: 'Sowing', snippet: 'Sowing: No beans' },
    { kind: 'message', sessionId: 's', messageId: 's/2', title: 'Garden notes' },
    { kind: 'message', messageId: 's/1' },
  ])
  expect(await search(hostFetch, { query: 'garden' })).toMatchObject([
    { kind: 'session', sessionId: 's' },
  ])
  expect(await search(hostFetch, { query: '', since: 2 })).toHaveLength(2)
  expect(await search(hostFetch, { query: 'beans', limit: 1 })).toHaveLength(1)
  expect(await search(hostFetch, { query: '' })).toEqual([])
  await expect(search(hostFetch, { query: 'a', limit: 0 })).rejects.toThrow('limit')
})

test('a reply is found by what it says, not by its markers or its thinking', async () => {
  const { store, find } = await profileWith()
  const reply = message('s', 1, '[thinking]\nThey want radishes.\n[/thinking]\nSow **leeks** now.')
  await put(store, 'messages', { ...reply, role: 'assistant', report: null })
  expect([await find('leeks'), await find('radishes')]).toEqual([['Sow leeks now.'], []])
})

test('the snippet of a long message shows the match', async () => {
  const { find } = await profileWith(
    `${'Straße ﬁn '.repeat(500)}the Zürich plan${' x'.repeat(500)}`,
  )
  expect(await find('zurich')).toEqual([expect.stringMatching(/^….{0,60}Zürich plan.{0,160}…$/)])
})

test('what is edited or deleted leaves the index at once, and the file by the next day', async () => {
  const { home, store, close, find } = await profileWith('the xylophonist', 'a quagga')
  await put(store, 'messages', message('s', 2, 'a zebra'))
  expect([await find('quagga'), await find('zebra')]).toEqual([[], ['a zebra']])
  await deleteSession({ store, clock: systemClock }, 's')
  expect([await find('xylophonist'), await find('garden')]).toEqual([[], []])
  await close()

  const host = await hold(home, 'daemon')
  await put(host.store, 'sessions', session('another'))
  await host.housekeep()
  await host.close()
  expect(readFileSync(join(home, 'zod.sqlite'), 'latin1')).not.toMatch(/ylophonist|uagga/)
})
