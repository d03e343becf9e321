import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { callHost } from '@core/api/client'
import { allowCommands, userCommandPermission } from '@core/policy/commands'
import type { DrawPage } from '@host/base/context'
import { createBlanker } from '@host/tools/blank-secrets'
import { compare } from '@host/watch/compare'
import { draw } from '@host/watch/draw'
import { serve } from '../core/serve'
import { testWorld } from '../core/world'
import { notice, sample, watching, watchingSite } from './support'

test('an item added at the end of a long feed is reported alone, and a new order is no change', async () => {
  const feed = sample('oldest-first.xml')
  const { page, check } = await watchingSite(feed, {}, 'application/rss+xml')
  await check()
  const items = feed.match(/<item>.*<\/item>/g)!
  page.body = feed.replace(/<item>[^]*<\/item>/, items.toReversed().join(''))
  expect(await check()).toBeNull()

  page.body = feed.replace('</channel>', `${notice(61)}</channel>`)
  const told = await check()
  expect(told).toMatch(/Added \(1\):\n\+Notice 61\n.*\n\+https:\/\/town.example\/n\/61/)
  expect(told!.match(/Notice \d+/g)).toEqual(['Notice 61'])

  page.body = page.body.replace(items[0]!, '').replace('Notice 7<', 'Notice 7, cancelled<')
  expect(await check()).toMatch(
    /Changed \(1\):\n.*\n-Notice 7\n\+Notice 7, cancelled\n\nRemoved \(1\):\n-Notice 1\n/,
  )
})

test('one changed value in a line of JSON comes with its path, its old value and its new', async () => {
  const json = JSON.parse(sample('one-line.json'))
  const { page, check } = await watchingSite(sample('one-line.json'))
  await check()
  page.body = JSON.stringify(json, null, 2)
  expect(await check()).toBeNull()

  const last = json.products.length - 1
  json.products[last].stock = 'in stock'
  page.body = JSON.stringify(json)
  const path = `products.${last}.stock ("Garden chair model ${last + 1}")`
  expect(await check()).toContain(`Changed (1):\n-${path}: "sold out"\n+${path}: "in stock"`)

  json.products.unshift({ id: 0, price: 5 })
  page.body = JSON.stringify(json)
  expect((await check())!.match(/^[+-].*/gm)).toEqual([
    '+products.0.id (id 0): 0',
    '+products.0.price (id 0): 5',
  ])
})

test('a page that streams its content is compared by that content', async () => {
  const { page, check } = await watchingSite(sample('streamed.html'), {}, 'text/html')
  await check()
  page.body = page.body.replace('Sold out', 'In stock')
  expect(await check()).toContain('-Sold out\n+In stock')
})

test('ids that JavaScript would round still differ', async () => {
  const { page, check } = await watchingSite('{"newest": 1234567890123456781}')
  await check()
  page.body = '{"newest": 1234567890123456782}'
  expect(await check()).toContain('+newest: 1234567890123456782')
})

test('a JSON path narrows the watch, and one that leads nowhere says what is there', async () => {
  const { page, check } = await watchingSite('{"at":1,"a.b":[{"stock":"none"}]}', {
    json: '$["a.b"][0].stock',
  })
  await check()
  page.body = '{"at":2,"a.b":[{"stock":"none"}]}'
  expect(await check()).toBeNull()
  page.body = '{"at":3,"a.b":[{"amount":1}]}'
  await expect(check()).rejects.toThrow('"a.b.0" has: amount.')
  page.body = 'Too many requests'
  await expect(check()).rejects.toThrow('this is not JSON. It starts with "Too many requests"')
})

test('ignored lines do not wake the model, in text or in JSON', async () => {
  const ignore = ['last UPDATED', '/^\\d\\d:\\d\\d$/', 'meta.']
  const { world, page, check } = await watchingSite('Open\nLast updated 1\n09:00', { ignore })
  await check()
  page.body = 'Open\r\nLast updated 2\r\n09:05\r\n'
  expect(await check()).toBeNull()
  page.body = 'Closed\nLast updated 3\n09:10'
  expect(await check()).toContain('-Open\n+Closed')
  page.body = 'Last updated 4'
  await check()
  expect((await world.runs()).flatMap(({ notes }) => notes)).toEqual([
    expect.stringContaining('nothing to compare'),
  ])
  page.body = '{"open":true,"meta":{"at":1}}'
  await check()
  page.body = '{"open":true,"meta":{"at":2}}'
  expect(await check()).toBeNull()
})

test('a cut never hides a new value', async () => {
  const world = await testWorld()
  const path = join(world.folder, 'log.txt')
  const { check } = await watching(world, { kind: 'path', path })
  const after = async (text: string) => (writeFileSync(path, text), check())

  const log = Array.from({ length: 20_000 }, (_, n) => `Backup ${n} went well`).join('\n')
  await after(log)
  expect((await after(`${log}\nBackup failed`))!.match(/^[+-].*/gm)).toEqual(['+Backup failed'])
  expect(await after('The log was deleted')).toContain('+The log was deleted')

  const line = log.replaceAll('\n', ', ')
  await after(line)
  expect(await after(line.replace('19000 went well', '19000 broke'))).toMatch(/^\+.*19000 broke/m)

  await after(JSON.stringify({ terms: line.slice(0, 90_000) }))
  const terms = `${line.slice(0, 90_000)} and fees double`
  expect(await after(JSON.stringify({ terms }))).toMatch(/^\+.*fees double/m)
})

test("a change in the middle of a command's long output is seen, and endless output is refused", async () => {
  const world = await testWorld()
  const path = join(world.folder, 'list.txt')
  const commands = [`cat '${path}'`, `yes ${'y'.repeat(99)}`]
  await allowCommands(world.host.fetch, commands.map(userCommandPermission))
  const [long, endless] = await Promise.all(
    commands.map((command) => watching(world, { kind: 'command', command })),
  )
  const lines = Array.from({ length: 15_000 }, (_, n) => `Package ${n}`)
  writeFileSync(path, lines.join('\n'))
  await long!.check()
  writeFileSync(path, lines.with(5_000, 'Updated').join('\n'))
  expect(await long!.check()).toContain('-Package 5000\n+Updated')
  await expect(endless!.check()).rejects.toThrow('more than 5 million characters')
})

test('what one report cannot hold comes at the next checks, each value once', async () => {
  const { world, page, check } = await watchingSite('{"orders":[]}')
  await check()
  const orders = Array.from({ length: 1_000 }, (_, n) => `Order ${n} of blue kettles`)
  page.body = JSON.stringify({ orders })
  const reports: string[] = []
  for (let told = await check(); told !== null; told = await check()) reports.push(told)
  expect(reports.length).toBeGreaterThan(1)
  expect(reports.join().match(/Order \d+ of blue kettles/g)).toEqual(orders)
  expect((await world.runs()).flatMap(({ notes }) => notes).join()).toContain('at the next check')
})

test('every new line of a text is shown, and none that was not added is marked as new', () => {
  const source = { kind: 'path', path: 'a.txt' } as const
  const lines = fc.array(fc.constantFrom('a', 'b', 'c', 'd', 'e', 'f'), { minLength: 1 })
  fc.assert(
    fc.property(lines, lines, (before, now) => {
      const { snapshot = '' } = compare({ kind: 'text', text: before.join('\n') }, source, {})
      const seen = compare({ kind: 'text', text: now.join('\n') }, source, {
        reported: { snapshot },
      })
      expect(seen.outcome).toBe(before.join() === now.join() ? 'same' : 'changed')
      const signed = (sign: string) => seen.text.split('\n').filter((line) => line[0] === sign)
      const replayed = [...before, ...signed('+').map((line) => line.slice(1))]
      for (const line of signed('-')) replayed.splice(replayed.indexOf(line.slice(1)), 1)
      expect(replayed.sort()).toEqual(now.toSorted())
    }),
  )
})

test('a header takes a named secret, which nothing stored or shown contains', async () => {
  const world = await testWorld()
  const url = await serve(({ headers }, response) =>
    headers.authorization === 'Bearer hunter2-key'
      ? response.end(JSON.stringify({ balance: 7, you: headers.authorization }))
      : response.writeHead(401).end(),
  )
  const headers = ['Authorization: Bearer {{secret.BANK}}']
  const { check } = await watching(world, { kind: 'url', url, headers })
  await expect(check()).rejects.toThrow('There is no secret named BANK')
  const secret = { name: 'BANK', hosts: [new URL(url).host], value: 'hunter2-key' }
  await callHost(world.host.fetch, 'POST /api/secrets/set', secret)
  expect(await check()).toContain('balance: 7')
  const stored = [await world.rows('steps'), await world.rows('carryover'), world.provider.requests]
  expect(JSON.stringify(stored)).not.toContain('hunter2')
})

test('a page that needs scripts says so, and only the desktop can draw it', async () => {
  const shell = '<title>Shop</title><div id="app"></div><script src="app.js"></script>'
  const { world, url, page, check } = await watchingSite(shell, {}, 'text/html')
  await check()
  await check()
  page.body = shell.replace('</div>', '<p>Kettle</p></div>')
  await check()
  const notes = (await world.rows('runs')).flatMap((run) => run.notes)
  expect(notes).toEqual([expect.stringContaining('seems to need scripts')])
  const drawn = await watching(world, { kind: 'url', url, draw: true })
  await expect(drawn.check()).rejects.toThrow('Only the desktop app can draw a page')
})

test('a drawn page posts only with a grant, and neither sends nor sees a secret', async () => {
  const methods: string[] = []
  const url = new URL(
    await serve(({ method }, response) => {
      methods.push(method!)
      response.end('Key: hunter2-key')
    }),
  )
  const page = {
    url,
    status: 200,
    headers: {},
    contentType: 'text/html',
    bytes: Buffer.from('<p>'),
  }
  const drawPage: DrawPage = async (address, fetch) => {
    await fetch(new Request(address))
    const answers = [
      await fetch(new Request(address)),
      await fetch(new Request(address, { method: 'POST' })),
      await fetch(new Request(`${address}?key={{secret.BANK}}`)),
    ]
    return (await Promise.all(answers.map((answer) => answer.text()))).join('|')
  }
  const drawWith = (...grants: string[]) =>
    draw({ drawPage }, page, grants, createBlanker(['hunter2-key']), new AbortController().signal)
  expect(await drawWith(`fetch_url:${url.host}`)).toEqual({
    html: 'Key: [secret]||',
    notes: [expect.stringContaining(`grant http_request:${url.host}`)],
  })
  expect(methods).toEqual(['GET'])
  expect((await drawWith(`http_request:${url.host}`)).html).toBe('Key: [secret]|Key: [secret]|')
  expect(methods).toEqual(['GET', 'GET', 'POST'])
})
