import { HOURLY, windowCount } from '../support/desktop'
import { expect, test } from '../support/fixtures'

test('a page that needs scripts is drawn in a hidden window, under the rules for fetching', async ({
  launch,
  profile,
  provider,
  serve,
}) => {
  const elsewhere: string[] = []
  const cdn = await serve(({ url = '' }, response) => {
    elsewhere.push(url)
    response.setHeader('content-type', 'text/javascript')
    response.setHeader('access-control-allow-origin', '*')
    response.end(`document.body.append('From the CDN')`)
  })
  const stock = { text: 'Sold out' }
  const keys: unknown[] = []
  const shop = await serve(({ url, method, headers }, response) => {
    keys.push(`${method} ${url} ${headers['x-shop'] ?? ''}`.trim())
    if (url === '/stock') return void setTimeout(() => response.end(stock.text), 200)
    response.setHeader('content-type', 'text/html')
    response.end(`<title>Shop</title><div id="app"></div>
      <script type="module" src="${cdn.origin}/lib.js"></script>
      <script>
        const seen = [typeof process, typeof require, localStorage.visited, open('/popup')]
        localStorage.visited = 'yes'
        alert('Welcome')
        new WebSocket('${cdn.origin.replace('http', 'ws')}/socket')
        fetch('/order', { method: 'POST' }).catch(() => {})
        fetch('/stock').then((r) => r.text()).then((text) => (app.innerText = text + '\\n' + seen.map(String)))
      </script>`)
  })
  const app = await launch()
  await expect.poll(profile.hasRunner).toBe(true)
  const windows = await windowCount(app)()
  const source = { kind: 'url' as const, url: shop.origin, draw: true, headers: ['X-Shop: 7'] }
  const watch = { source, stopAfterReport: false }
  const { id } = await profile.addTask({ prompt: 'Report.', schedule: HOURLY, watch })

  const grant = `fetch_url:${new URL(cdn.origin).host}`
  expect((await profile.run(id)).notes).toEqual([expect.stringContaining(grant)])
  expect(provider.requests[0]!.prompt).toContain('Sold out\nundefined,undefined,undefined,null')
  expect(keys).toEqual(['GET / 7', 'GET /stock'])
  expect((await profile.run(id)).status).toBe('quiet')
  expect(elsewhere).toEqual([])

  stock.text = 'In stock'
  await profile.zod('task', 'grant', id, grant)
  await profile.run(id)
  expect(provider.requests[1]!.prompt).toContain('-Sold out\n+In stock')
  expect(provider.requests[1]!.prompt).toContain('+From the CDN')
  expect(elsewhere).toEqual(['/lib.js'])
  expect(await windowCount(app)()).toBe(windows)
})
