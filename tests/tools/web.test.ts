import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { setWebhook } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { WebhookFormat } from '@core/schema'
import { faultOf } from '@host/base/web'
import { isPublicAddress, reachOf } from '@host/tools/download'
import { startHost, startSite } from './support'

const PAGE = `<!doctype html><title>Shop &amp; co</title><script>track(${'$VISIT'})</script><nav>Home</nav>
  <h1>Kettle</h1><p class="price">$PRICE</p><a href="/buy?visit=$VISIT">Buy</a>
  <table><tr><th>Size</th><th>Stock</th></tr><tr><td>1 l</td><td>4</td></tr></table>`
const RSS = `<?xml version="1.0"?><rss version="2.0"><channel><title>News</title><item><title>First</title>
  <link>https://example.com/1</link><pubDate>Mon, 05 Jan 2026 09:00:00 GMT</pubDate>
  <description><![CDATA[<p>Heat <b>pumps</b></p>]]></description></item></channel></rss>`
const ATOM = `<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title><entry><title>Second</title><id>2</id>
  <link href="https://example.com/2"/><updated>2026-01-05T09:00:00Z</updated><summary>Short</summary></entry></feed>`

test('pages, feeds and JSON arrive as readable text', async () => {
  const { say } = await startHost()
  const bodies: Record<string, [string, string | Buffer]> = {
    '/page': ['text/html', PAGE],
    '/latin': ['text/html', Buffer.from('<meta charset="iso-8859-1"><p>café</p>', 'latin1')],
    '/rss': ['text/xml', RSS],
    '/atom': ['application/atom+xml', ATOM],
    '/json': ['application/json', '{"a":"<b>"}'],
    '/zip': ['application/zip', Buffer.from([80, 75, 3, 4, 0, 0])],
  }
  const site = await startSite(({ url }, response) =>
    response.setHeader('content-type', bodies[url]![0]).end(bodies[url]![1]),
  )
  const get = (path: string) => say('fetch_url', { url: site.url + path }, { grants: [site.grant] })

  expect(await get('/page')).toBe(
    `Shop & co\n\nKettle\n\n$PRICE\n\nBuy [${site.url}/buy?visit=$VISIT]\n\nSize | Stock\n1 l | 4\n\n[Navigation and footer]\nHome`,
  )
  expect(await get('/latin')).toBe('café')
  expect(await get('/rss')).toBe(
    '# News\n\n## First\nMon, 05 Jan 2026 09:00:00 GMT\nhttps://example.com/1\nHeat pumps',
  )
  expect(await get('/atom')).toBe(
    '# Log\n\n## Second\n2026-01-05T09:00:00Z\nhttps://example.com/2\nShort',
  )
  expect(await get('/json')).toBe('{"a":"<b>"}')
  expect(await get('/zip')).toBe('Error: That is not text (application/zip).')
})

test('a fetch is bounded, and its failures name the cause', async () => {
  const { say } = await startHost()
  const site = await startSite(({ url }, response) => {
    if (url === '/bomb')
      response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(20e6, 'a')))
    else if (url === '/deep') response.end(`<html>${'<div>'.repeat(900_000)}`)
    else if (url === '/long') response.end('a'.repeat(150_000))
    else response.writeHead(url === '/loop' ? 302 : 404, { location: '/loop' }).end()
  })
  const get = (url: string) => say('fetch_url', { url }, { grants: [site.grant] })

  expect(await get(`${site.url}/bomb`)).toMatch(/^Error: .* more than 5 MB/)
  expect(await get(`${site.url}/long`)).toMatch(
    /a\n\[Cut: 55000 more characters. Read on with offset 95000/,
  )
  expect(await get(`${site.url}/deep`)).toBe('Error: Reading the page took longer than 4 seconds.')
  expect(await get(`${site.url}/loop`)).toMatch(/^Error: .* redirected more than 10 times/)
  expect(await get(`${site.url}/gone`)).toMatch(/^Error: .* status 404/)
  expect(await get('file:///notes.txt')).toMatch(/^Error: .* must start with http/)
  site.close()
  expect(await get(site.url)).toMatch(/^Error: Could not reach .*ECONNREFUSED/)
})

test('nothing reaches a site that no grant covers, by redirect or by name either', async () => {
  const { call, say } = await startHost()
  const other = await startSite((_, response) => response.end('arrived'))
  const site = await startSite((_, response) =>
    response.writeHead(302, { location: `${other.url}/?m=1` }).end(),
  )
  const byName = `localhost:${other.port}`

  expect(await call('fetch_url', { url: other.url })).toEqual({
    needs: other.grant,
    url: `${other.url}/`,
  })
  const grants = [site.grant, 'fetch_url']
  expect(await call('fetch_url', { url: site.url }, { grants })).toEqual({
    needs: other.grant,
    url: `${other.url}/?m=1`,
  })
  expect(await call('fetch_url', { url: `http://${byName}` }, { grants })).toMatchObject({
    needs: `fetch_url:${byName}`,
  })
  expect(other.requests).toEqual([])
  expect(await say('fetch_url', { url: site.url }, { grants: [site.grant, other.grant] })).toBe(
    'arrived',
  )
})

test('the grant for public sites covers no private address, however it is written', () => {
  const hidden = [
    '10.0.0.1',
    '192.168.1.1',
    '169.254.0.1',
    '100.64.0.1',
    '0.0.0.0',
    '2130706433',
    '0x7f.1',
  ]
  for (const host of [
    ...hidden,
    '[::1]',
    '[::]',
    '[fd00::1]',
    '[fe80::1]',
    '[::ffff:10.0.0.1]',
    '[64:ff9b::a00:1]',
  ]) {
    expect(reachOf(new URL(`http://${host}`), ['fetch_url']), host).toBe('nowhere')
  }
  expect(['93.184.216.34', '2606:2800:220:1::1'].every(isPublicAddress)).toBe(true)
  const reach = (host: string) => reachOf(new URL(`https://${host}`), ['fetch_url:example.com'])
  expect(reach('example.com')).toBe('any address')
  expect(reach('www.example.com')).toBe('public addresses')
  for (const host of ['a.example.com', 'example.com:8443', 'example.com@example.org'])
    expect(reach(host)).toBe('nowhere')
})

test('a watched page changes only when its words do', async () => {
  const { observe } = await startHost()
  let price = '£20'
  const site = await startSite((_, response) =>
    response.end(PAGE.replaceAll('$VISIT', `${site.requests.length}`).replace('$PRICE', price)),
  )
  const look = (selector?: string) => observe({ kind: 'url', url: site.url, selector })

  const first = await look()
  expect(first.text).toContain('£20')
  expect(await look()).toEqual(first)
  price = '£18'
  expect(await look()).not.toEqual(first)
  expect(await look('h1 + .price')).toEqual({ status: 'ok', text: '£18' })
  expect(await look('.gone')).toEqual({
    status: 'error',
    text: 'Error: Nothing on the page matches ".gone".',
  })
  expect((await look('p[[')).text).toContain('is not a CSS selector')
})

test('a failed check says whether its fault may pass', async () => {
  const { observe } = await startHost()
  const site = await startSite(({ url }, response) =>
    url === '/cut' ? response.destroy() : response.writeHead(Number(url.slice(1))).end(),
  )
  const faultAt = async (path: string) =>
    (await observe({ kind: 'url', url: site.url + path })).fault
  expect(await Promise.all(['/503', '/429', '/cut', '/404'].map(faultAt))).toEqual([
    'busy',
    'busy',
    'busy',
    undefined,
  ])
  site.close()
  expect(await faultAt('/200')).toBe('busy')
  const cause = Object.assign(new Error('getaddrinfo'), { code: 'EAI_AGAIN' })
  expect(faultOf(new TypeError('fetch failed', { cause }))).toBe('offline')
})

test('web search is offered once it is set up, and each engine is asked in its own way', async () => {
  const hit = { title: 'Pumps', url: 'https://example.com/p' }
  const site = await startSite(({ url }, response) =>
    response.end(
      JSON.stringify(
        url.startsWith('/res/')
          ? { web: { results: [{ ...hit, description: 'Warm' }] } }
          : { results: [{ ...hit, content: 'Warm' }] },
      ),
    ),
  )
  const toSite: typeof fetch = (url, init) =>
    fetch(`${url}`.replace(/^https:\/\/[^/]+/, site.url), init)
  const { say, tools, post } = await startHost({ fetch: toSite })
  const offered = async () => (await tools.list(['web_search'])).tools.length

  expect(await offered()).toBe(0)
  await expect(post('web-search', { engine: 'brave' })).rejects.toThrow('Enter the API key.')
  for (const engine of ['searxng', 'brave', 'tavily']) {
    expect(
      JSON.stringify(
        await post('web-search', { engine, url: `${site.url}/`, key: `${engine}-key` }),
      ),
    ).not.toContain('-key')
    expect(await say('web_search', { query: 'a&b' })).toBe('Pumps\nhttps://example.com/p\nWarm')
  }
  expect(site.requests).toMatchObject([
    { url: '/search?q=a%26b&format=json' },
    {
      url: expect.stringContaining('/res/v1/web/search?q=a%26b'),
      headers: { 'x-subscription-token': 'brave-key' },
    },
    {
      method: 'POST',
      headers: { authorization: 'Bearer tavily-key' },
      body: '{"query":"a&b","max_results":8}',
    },
  ])
  const basic = 'calculator fetch_url search_history read_file list_files write_file web_search'
  const schemas = (await tools.list(basic.split(' '))).tools.map(
    ({ name, description, parameters }) => ({
      type: 'function',
      function: { name, description, parameters },
    }),
  )
  expect(schemas).toHaveLength(7)
  expect(JSON.stringify(schemas).length).toBeLessThan(2_300)
})

test('a webhook gets the result in its own format, with no mass mention and no secret in an error', async () => {
  const host = await startHost()
  let status = 200
  const site = await startSite((_, response) => response.writeHead(status).end())
  const text = `<!channel> @everyone ${'é'.repeat(5_000)}`
  const run = {
    id: 'r1',
    task: 'Café\nwatch',
    status: 'done',
    text,
    finishedAt: '2026-01-05T09:00:00.000Z',
  }
  const post = (format: WebhookFormat) =>
    callHost(host.fetch, 'POST /api/webhooks/post', {
      taskId: 't1',
      format,
      idempotencyKey: 'r1',
      run,
    })

  expect(await post('json')).toEqual({
    error: expect.stringContaining('no webhook address'),
    retry: false,
  })
  await expect(setWebhook(host.fetch, 't1', 'hooks.example.com')).rejects.toThrow(
    'must start with http',
  )
  await setWebhook(host.fetch, 't1', `http://me:pass@127.0.0.1:${site.port}/hidden-path`)
  const firstParts = []
  for (const format of ['json', 'slack', 'discord', 'ntfy'] as const) {
    const before = site.requests.length
    expect(await post(format)).toEqual({})
    const parts = site.requests.slice(before)
    expect(
      parts
        .map(({ body }) => body)
        .join()
        .match(/é/g)!.length,
    ).toBeGreaterThanOrEqual(5_000)
    firstParts.push(parts[0])
  }
  const [json, slack, discord, ntfy] = firstParts
  expect(json!.headers).toMatchObject({
    'idempotency-key': 'r1',
    authorization: `Basic ${btoa('me:pass')}`,
  })
  expect(JSON.parse(json!.body)).toEqual({ ...run, flags: [] })
  expect(JSON.parse(slack!.body).text).toContain('&lt;!channel&gt; @\u200beveryone')
  expect(JSON.parse(discord!.body).allowed_mentions).toEqual({ parse: [] })
  expect(JSON.parse(discord!.body).content.length).toBeLessThanOrEqual(2_000)
  expect(Buffer.byteLength(ntfy!.body)).toBeLessThanOrEqual(4_096)
  expect(ntfy!.url).toBe('/hidden-path?title=Caf%C3%A9+watch')

  status = 503
  expect(await post('json')).toEqual({
    error: `127.0.0.1:${site.port} answered with status 503.`,
    retry: true,
  })
  status = 404
  expect(await post('json')).toMatchObject({ retry: false })
  site.close()
  expect(await post('json')).toEqual({
    error: expect.not.stringMatching(/hidden-path|pass/),
    retry: true,
  })
})

test('a search that finds its engine busy or gone can be retried, and a test says what is wrong', async () => {
  let status = 403
  const site = await startSite((_, response) => response.writeHead(status).end())
  const { post, call } = await startHost()
  await post('web-search', { engine: 'searxng', url: site.url })
  await expect(post('web-search/test', {})).rejects.toThrow('status 403')
  const search = () => call('web_search', { query: 'tea' })
  status = 429
  expect(await search()).toMatchObject({ result: { fault: 'busy' } })
  await site.close()
  expect(await search()).toMatchObject({ result: { fault: 'busy' } })
})

test('behind a proxy, "any public site" still does not reach a private one', async () => {
  const site = await startSite((_, response) => response.end('Private'))
  const { call } = await startHost({ fetch, isProxied: async () => true })
  const outcome = await call(
    'fetch_url',
    { url: `http://localhost:${site.port}` },
    { grants: ['fetch_url'] },
  )
  expect(outcome).not.toHaveProperty('result')
  expect(site.requests).toEqual([])
})
