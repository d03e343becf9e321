import fc from 'fast-check'
import { expect, test } from 'vitest'
import { callHost } from '@core/api/client'
import type { Access } from '@core/api/types'
import { fill } from '@core/harness/template'
import { effectiveAccess, withSecrets } from '@core/policy/access'
import { TaskSchema } from '@core/schema'
import { createBlanker } from '@host/tools/blank-secrets'
import { PATIENT, startHost, startSite } from './support'

const VALUE = 'k3y/With+odd="chars" & é'
const BEARER = { Authorization: 'Bearer {{secret.API}}' }

async function withApi(answer: Parameters<typeof startSite>[0] = (_, reply) => reply.end('ok')) {
  const [host, site] = await Promise.all([startHost(), startSite(answer)])
  const name = `127.0.0.1:${site.port}`
  await host.post('secrets/set', { name: 'API', hosts: [name], value: `${VALUE}\r\n` })
  const grants = [`http_request:${name}`]
  return {
    ...{ host, site, name, grants },
    send: (input: object) => host.say('http_request', { url: site.url, ...input }, { grants }),
    review: (input: object, access: Partial<Access> = {}) =>
      host.tools.review(
        {
          name: 'http_request',
          arguments: { url: site.url, ...input },
          access: { grants: [], folders: [], ...access },
        },
        new AbortController().signal,
      ),
  }
}

test('a secret reaches its host, escaped for where it stands', async () => {
  const { site, send } = await withApi()
  const url = `${site.url}/{{secret.API}}?key={{ secret.API }}`
  await send({ method: 'post', url, headers: BEARER, body: { key: '{{secret.API}}' } })
  await send({ method: 'PUT', body: 'key={{secret.API}}' })
  await send({ url: site.url.replace('//', '//me:{{secret.API}}@') })
  const [json, form, basic] = site.requests
  expect(json).toMatchObject({ method: 'POST', headers: { 'content-type': 'application/json' } })
  expect(decodeURIComponent(json!.url)).toBe(`/${VALUE}?key=${VALUE}`)
  expect(json!.headers.authorization).toBe(`Bearer ${VALUE}`)
  expect(JSON.parse(json!.body)).toEqual({ key: VALUE })
  expect(new URLSearchParams(form!.body).get('key')).toBe(VALUE)
  expect(basic!.headers.authorization).toBe(
    `Basic ${Buffer.from(`me:${VALUE}`).toString('base64')}`,
  )
})

test('an echo is blanked in a body, a header and an error, and in later answers', async () => {
  const { send } = await withApi((_, reply) => {
    reply.writeHead(200, { link: encodeURIComponent(VALUE) })
    reply.end(`Bad key ${JSON.stringify(VALUE)}`)
  })
  expect(await send({})).toBe('HTTP 200\nlink: [secret]\n\nBad key "[secret]"')
  const { send: denied } = await withApi(({ headers }, reply) =>
    reply.writeHead(401).end(`Bad key: ${headers.authorization}`),
  )
  expect(await denied({ headers: BEARER })).toBe('Error: HTTP 401\n\nBad key: Bearer [secret]')
})

test('an echo in UTF-16 is blanked too, and so is one that fetch_url gets', PATIENT, async () => {
  const { host, site, send } = await withApi((_, reply) =>
    reply.end(Buffer.from(`\ufeffIt was ${VALUE}.`, 'utf16le')),
  )
  expect(await send({})).toContain('It was [secret].')
  const fetched = await host.say('fetch_url', { url: site.url }, { grants: [site.grant] })
  expect(fetched).toContain('It was [secret].')
})

test('every usual encoding of any value is blanked', () => {
  const base64 = (text: string) => Buffer.from(text).toString('base64')
  const escapes: ((text: string) => string)[] = [
    (text) => text,
    (text) => Buffer.from(text).toString('latin1'),
    (text) => encodeURIComponent(encodeURIComponent(text)),
    (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
    (text) => `${new URLSearchParams({ '': text })}`.slice(1),
    (text) => JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/'),
    (text) => JSON.stringify(JSON.stringify(text)).slice(3, -3),
    (text) => text.replace(/\W/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`),
    (text) => text.replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`),
    base64,
    (text) => encodeURIComponent(base64(text)),
  ]
  const unit = fc.constantFrom(...'abcXYZ019 /+=&"\\%<é€😀-_')
  fc.assert(
    fc.property(fc.string({ unit, minLength: 8, maxLength: 150, size: 'max' }), (tail) => {
      const value = `k${tail}z`
      const blank = createBlanker([value])
      for (const escape of escapes) expect(blank(`(${escape(value)})`)).toBe('([secret])')
      for (const user of ['a:', 'ab:', 'abc:'])
        expect(blank(base64(user + value))).toMatch(/^.{2,6}\[secret\].{0,4}$/)
    }),
    { numRuns: 25 },
  )
})

test('a secret does not follow a redirect to another host', async () => {
  const other = await startSite((_, reply) => reply.end('elsewhere'))
  const { host, site, grants } = await withApi(({ url }, reply) => {
    const location = url === '/here' ? '/away' : `${other.url}${url}`
    reply.writeHead(307, { location }).end()
  })
  const send = (input: object) =>
    host.say('http_request', input, { grants: [...grants, other.grant] })
  const headers = { 'X-Key': '{{secret.API}}', Accept: 'text/plain' }
  expect(await send({ url: `${site.url}/here`, headers })).toContain('elsewhere')
  expect(site.requests.map((request) => request.headers['x-key'])).toEqual([VALUE, VALUE])
  expect(other.requests[0]!.headers).toMatchObject({ accept: 'text/plain' })
  expect(other.requests[0]!.headers).not.toHaveProperty('x-key')

  expect(await send({ url: `${site.url}/?key={{secret.API}}` })).toContain('did not follow')
  expect(await send({ method: 'POST', url: site.url, body: '{{secret.API}}' })).toContain(
    'The redirect was not followed',
  )
  expect(await send({ url: other.url, headers })).toContain('may go only to')
  expect(other.requests).toHaveLength(1)
})

test('what is not a GET needs the grant for its host, and a GET follows the rules of fetching', async () => {
  const { host, site, name, grants, review } = await withApi()
  expect(await review({}, { grants: [site.grant] })).toEqual({ effect: 'fetch' })
  expect(await review({ headers: BEARER }, { grants: ['fetch_url'] })).toEqual({
    effect: 'fetch',
    question: { text: `Fetch ${site.url}, with your secret API?`, grant: site.grant },
  })
  const post = { method: 'POST', url: site.url }
  const tooLittle = { grants: [site.grant, 'fetch_url', 'http_request', 'http_request:other.test'] }
  expect(await review(post, tooLittle)).toMatchObject({
    effect: 'act',
    question: { grant: `http_request:${name}` },
  })
  expect(await host.say('http_request', post, tooLittle)).toContain('needs a grant')
  expect(site.requests).toEqual([])
  expect(await review(post, { grants })).toEqual({ effect: 'act' })
})

test('"any public site" brings no secret, and none is sent without TLS', async () => {
  const { host, review } = await withApi()
  await host.post('secrets/set', {
    name: 'API',
    hosts: ['https://API.example.test/v1'],
    value: VALUE,
  })
  // A review sends nothing.
  const input = { url: 'https://api.example.test/', headers: BEARER }
  expect(await review(input, { grants: ['fetch_url'] })).toHaveProperty('question')
  expect(await review(input, { grants: ['fetch_url', 'secret:API'] })).toEqual({ effect: 'fetch' })
  expect((await review({ ...input, url: 'http://api.example.test/' })).error).toContain(
    'unencrypted',
  )
})

test.each([
  [{ headers: { a: '{{secret.NOPE}}' } }, 'no secret named NOPE. These exist: API'],
  [{ headers: { a: 'one\r\nb: two' } }, 'must be one line'],
  [{ headers: { Host: 'other.test' } }, 'sets the header Host itself'],
  [{ body: 'x' }, 'A GET has no body'],
  [{ method: 'GET /' }, 'is not a method'],
])('a request that cannot work is refused without asking: %j', async (input, cause) => {
  const { review } = await withApi()
  expect((await review(input)).error).toContain(cause)
})

test('an action that gets no answer may have happened, unless it never connected', async () => {
  const { host, site, grants } = await withApi((_, reply) => reply.destroy())
  const post = (key: string) =>
    host.call('http_request', { method: 'POST', url: site.url }, { grants, key })
  expect(await post('a')).toEqual({ unknown: true })
  expect(await post('a')).toEqual({ unknown: true })
  expect(site.requests).toHaveLength(1)
  await site.close()
  expect(await post('b')).toMatchObject({ result: { text: expect.stringContaining('REFUSED') } })
})

test('its schema is small, as every request carries it', async () => {
  const { tools } = await (await startHost()).tools.list(['http_request'])
  const { name, description, parameters } = tools[0]!
  expect(JSON.stringify({ name, description, parameters }).length).toBeLessThan(480)
})

test('a page can neither read a secret nor give it more hosts', async () => {
  const { host, name } = await withApi()
  const wider = { name: 'API', hosts: [name, 'other.test'], value: '' }
  await expect(callHost(host.pageFetch, 'POST /api/secrets/set', wider)).rejects.toThrow(
    'characters',
  )
  expect(await callHost(host.pageFetch, 'GET /api/secrets')).toEqual([
    { name: 'API', hosts: [name] },
  ])
})

test("a task's access lists the secrets that it names, and those of its hosts", () => {
  const task = TaskSchema.parse({
    ...{ id: 't', name: 't', createdAt: 0, updatedAt: 0, tools: [], timeZone: 'UTC' },
    schedule: { kind: 'every', everyMs: 60_000 },
    anchorAt: 0,
    prompt: 'Use {{ secret.news }}',
    grants: ['http_request:a.test'],
  })
  const secrets = ['a', 'b'].map((name) => ({ name, hosts: [`${name}.test`] }))
  expect(withSecrets(effectiveAccess(task, null), secrets)).toEqual([
    { id: 'http_request:a.test', source: 'grant' },
    { id: 'secret:news', source: 'prompt' },
    { id: 'secret:a', source: 'host' },
  ])
})

test("a harness keeps its own placeholder, but not one in a step's output", () => {
  expect(fill('{{secret.A}} {{previous}}', () => '{{secret.A}}')).toBe('{{secret.A}} [secret.A]')
})

test('a body is read in the encoding that it declares, and a wrong character is not silent', async () => {
  const { site, send } = await withApi(({ url }, reply) =>
    reply
      .writeHead(201, { 'content-type': `text/csv${url === '/named' ? '; charset=latin1' : ''}` })
      .end(Buffer.from('Müller\r\n1', 'latin1')),
  )
  expect(await send({ url: `${site.url}/named` })).toMatch(/latin1\n\nMüller\r\n1$/)
  expect(await send({ method: 'POST' })).toMatch(
    /^HTTP 201\n[^]*is not UTF-8 text\. Some characters/,
  )
})
