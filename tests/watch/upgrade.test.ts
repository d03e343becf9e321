// The stored texts here are what the release before snapshots wrote for these sources.
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { read, transact } from '@core/store/transact'
import { DAY, testWorld, type World } from '../core/world'
import { notice, sample, watching, watchingSite } from './support'

/** Puts the text of an earlier release in place of the task's snapshot. */
async function downgrade({ store }: World, id: string, watched: string) {
  const row = await read(store, 'carryover', id)
  await transact(store, (tx) => tx.put('carryover', { ...row, id, watched }))
}

const FEED = sample('oldest-first.xml')
const FIRST_50 = [...FEED.matchAll(/<title>(Notice \d+)<\/title><link>(.*?)<.*<pubDate>(.*?)</g)]
  .slice(0, 50)
  .map(([, title, link, date]) => `## ${title}\n${date}\n${link}`)
const PAGE = '<title>Shop</title><h1>Kettle</h1><p><s>$30</s> $24<sup>99</sup></p><ul><li>Blue</ul>'

test.each([
  [
    'a page',
    'text/html',
    PAGE,
    'Shop\n\nKettle\n\n$30 $2499\n\n * Blue',
    PAGE.replace('Blue', 'Red'),
    '+ * Red',
  ],
  ['JSON', 'application/json', '{"a":1,"b":2}', '{"a":1,"b":2}', '{"a":1,"b":3}', '-b: 2\n+b: 3'],
  ['text', 'text/plain', 'One\r\nTwo\r\n', 'One\r\nTwo\r\n', 'One\r\nThree\r\n', '-Two\n+Three'],
  [
    'a feed',
    'application/rss+xml',
    FEED,
    ['# Town notices', ...FIRST_50, '[Only the first 50 items are shown.]'].join('\n\n'),
    FEED.replace('</channel>', `${notice(61, '01 Jun 2099')}</channel>`),
    'Added (1):\n+Notice 61',
  ],
])('after an upgrade, %s gives no false report and misses no change', async (...given) => {
  const [, type, body, stored, changed, told] = given
  const { world, task, page, check } = await watchingSite(body, {}, type)
  await check()
  await downgrade(world, task.id, stored)
  expect([await check(), await check()]).toEqual([null, null])
  expect((await read(world.store, 'carryover', task.id))!.watched).not.toBe(stored)

  await downgrade(world, task.id, stored)
  page.body = changed
  expect([await check(), await check()]).toEqual([expect.stringContaining(told), null])
})

test('after an upgrade, a changed price is also given as it is read today', async () => {
  const { world, task, check } = await watchingSite('<p>$19<sup>99</sup>', {}, 'text/html')
  await check()
  await downgrade(world, task.id, '$2499')
  expect(await check()).toContain('it is now:\n$19^99')
})

test('after an upgrade, a page that was read as "Loading..." is reported once', async () => {
  const { world, task, check } = await watchingSite(sample('streamed.html'), {}, 'text/html')
  await check()
  await downgrade(world, task.id, 'Shop\n\nLoading...')
  expect([await check(), await check()]).toEqual([expect.stringContaining('+Sold out'), null])
})

test('after an upgrade, the files in subfolders are not taken for new ones', async () => {
  const world = await testWorld()
  const then = new Date('2020-05-01T10:00:00.000Z')
  mkdirSync(join(world.folder, 'sub'))
  for (const name of ['a.txt', '.DS_Store', 'sub/b.txt']) {
    writeFileSync(join(world.folder, name), 'abc')
    utimesSync(join(world.folder, name), then, then)
  }
  const { task, check } = await watching(world, { kind: 'path', path: world.folder })
  await check()
  const lines = ['.DS_Store\t3 bytes', 'a.txt\t3 bytes', 'sub\tfolder']
  const stored = [world.folder, ...lines.map((line) => `${line}\t${then.toISOString()}`)].join('\n')
  await downgrade(world, task.id, stored)
  expect(await check()).toBeNull()

  await downgrade(world, task.id, stored)
  writeFileSync(join(world.folder, 'sub/c.txt'), 'abc')
  const later = new Date(world.clock.now() + DAY)
  utimesSync(join(world.folder, 'sub/c.txt'), later, later)
  expect((await check())!.match(/^[+-]\S+/gm)).toEqual(['+sub/c.txt'])
})
