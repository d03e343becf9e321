import { conversation, say } from '../support/chat'
import { expect, test, windowOf } from '../support/fixtures'

const hostile = (site: string) => `
<img src="${site}/raw" onerror="top.ran = true"><script>top.ran = true</script>

![picture](${site}/picture) [script](javascript:top.ran=true) [relative](/api/search) [near](//${new URL(site).host}/near)
[html]
<meta http-equiv="refresh" content="0;url=${site}/refresh"><base href="${site}/">
<link rel="stylesheet" href="${site}/link"><link rel="preconnect" href="${site}">
<style>@import "${site}/import"; p { background: url(${site}/css); font-family: x }
@font-face { font-family: x; src: url(${site}/font) }</style>
<script>top.ran = true</script><iframe src="${site}/frame"></iframe><object data="${site}/object"></object>
<img src="${site}/img" srcset="${site}/srcset" onerror="top.ran = true"><video poster="${site}/poster"></video>
<svg onload="top.ran = true" height="20"><image href="${site}/svg"/><a href="${site}/svg-link"><text y="15">bait</text></a></svg>
<p class="bg-[url(${site}/class)]" onclick="top.ran = true">bait</p>
<a href="javascript:top.ran = true">bait</a> <a href="/api/search" target="_top">bait</a>
<form action="${site}/form"><button formaction="${site}/button">bait</button></form>
<div class="pointer-events-none fixed inset-0 z-50 h-[9999px] w-[9999px] bg-error/50">Cover</div>
[/html]`

test('a hostile reply runs nothing, navigates nowhere and requests nothing', async ({
  launch,
  provider,
  serve,
}) => {
  let connections = 0
  const { server, origin: site } = await serve((_, response) => response.end())
  server.on('connection', () => connections++)
  provider.answer(({ prompt }) => (prompt === 'Hello' ? hostile(site) : 'Still here.'))

  const app = await launch()
  const page = await windowOf(app)
  await say(page, 'Hello')
  await expect(page.getByRole('button', { name: 'Retry' })).toBeVisible()
  const address = page.url()
  expect(address).toMatch(/^app:\/\/zod\/#\/chat\//)
  const frame = page.frameLocator('iframe')
  await expect(frame.getByText('Cover')).toHaveCSS('position', 'fixed')

  await expect(conversation(page)).toContainText('<script>top.ran = true</script>')
  const links = await conversation(page)
    .locator('a')
    .evaluateAll((all) => all.map((a) => a.outerHTML))
  expect(links.length).toBeGreaterThan(0)
  for (const link of links) expect(link).toMatch(/^<a href="http:[^>]* target="_blank"/)
  await expect(
    frame.locator('body').locator('script, iframe, object, form, link, meta, base, [href], [src]'),
  ).toHaveCount(0)
  await expect(frame.getByText('bait')).toHaveCount(5)
  for (const bait of await frame.getByText('bait').all()) await bait.click()
  expect((await page.locator('iframe').boundingBox())!.height).toBeLessThanOrEqual(640)

  // A whole further turn shows that the app is not covered, and gives a request time to arrive.
  await say(page, 'Are you there?')
  await expect(conversation(page).getByRole('article').last()).toContainText(/Still here.*tokens/s)
  expect(await page.evaluate(() => 'ran' in window)).toBe(false)
  expect(page.frames().map((each) => each.url())).toEqual([address, 'about:srcdoc'])
  expect(connections).toBe(0)

  await page.getByRole('button', { name: 'Copy', exact: true }).last().click()
  await expect.poll(() => app.evaluate(({ clipboard }) => clipboard.readText())).toBe('Still here.')
})
