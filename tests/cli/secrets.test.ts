import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openShell } from './shell'

const VALUE = 'tok-8f3a1c77d0e94b52'

test('a secret reaches its host, and no request to the model, run, log or export', async (context) => {
  const received: unknown[] = []
  const { start, zod, json, site, provider, folder } = await openShell(
    context,
    ({ toolResults: [result] }) =>
      result ?? {
        toolCalls: [
          {
            name: 'http_request',
            arguments: { method: 'POST', url, headers: { 'X-Key': '{{secret.API}}' } },
          },
        ],
      },
  )
  const url: string = await site(({ headers }, reply) => {
    received.push(headers['x-key'])
    reply.end(`You sent ${headers['x-key']}, or ${btoa(`${headers['x-key']}`)}.`)
  })
  const { host } = new URL(url)
  const setting = start('secret', 'set', 'API', '--host', host)
  setting.input.end(`\ufeff${VALUE}\r\n`)
  expect((await setting.ended).status).toBe(0)
  expect(await json('secret', 'list')).toEqual([{ name: 'API', hosts: [host] }])

  await json('task', 'add', '--name', 'job', '--prompt', 'Go', '--daily', '9am')
  const waiting = await json('task', 'run', 'job')
  expect(waiting.asks).toMatchObject([{ grant: `http_request:${host}` }])
  expect(received).toEqual([])
  const run = await json('approve', waiting.id, '--always')
  expect(run.reply).toContain('You sent [secret], or [secret].')
  expect(received).toEqual([VALUE])
  expect((await zod('task', 'show', 'job')).stdout).toContain('use the secret API')

  expect((await zod('export', 'all.json')).status).toBe(0)
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.endsWith('secrets'))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
  const everything = [JSON.stringify(provider.requests), ...files].join()
  expect(everything).toContain('You sent')
  for (const form of [VALUE, btoa(VALUE)]) expect(everything.includes(form)).toBe(false)

  expect(await json('secret', 'remove', 'API')).toEqual([])
  expect(await zod('secret', 'remove', 'API')).toMatchObject({ status: 2 })
})
