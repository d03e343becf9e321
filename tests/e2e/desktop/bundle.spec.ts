import { expect, test, windowOf } from '../support/fixtures'

const PAGES: Record<string, [type: string, body: string]> = {
  '/page': ['text/html', '<title>News</title><p>Pumps are <b>cheaper</b>.</p>'],
  '/feed': [
    'application/rss+xml',
    '<rss version="2.0"><channel><title>News</title><item><title>Prices fell</title></item></channel></rss>',
  ],
}

test("main's bundled libraries read documents, pictures, a page and a feed", async ({
  launch,
  provider,
  serve,
}) => {
  const { origin } = await serve(({ url }, response) => {
    const [type, body] = PAGES[url!]!
    response.writeHead(200, { 'content-type': type, connection: 'close' }).end(body)
  })
  const toolCalls = Object.keys(PAGES).map((path) => ({
    name: 'fetch_url',
    arguments: { url: origin + path },
  }))
  provider.answer(({ toolResults }) => (toolResults.length > 0 ? 'Read.' : { toolCalls }))

  const page = await windowOf(await launch())
  const files = [
    ...['report.pdf', 'plan.docx'].map((name) => `tests/tools/samples/${name}`),
    ...['part-scan.pdf', 'libreoffice-budget.xlsx', 'large-sideways.jpg', 'cut.png'].map(
      (name) => `tests/readers/samples/${name}`,
    ),
  ]
  const chooser = page.waitForEvent('filechooser')
  await page.getByRole('button', { name: 'Attach files' }).click()
  await (await chooser).setFiles(files)
  await expect(page.getByRole('alert')).toHaveText('cut.png is a damaged PNG image.')
  await expect(page.getByRole('listitem').filter({ hasText: 'part-scan.pdf' })).toContainText(
    '2 images',
  )
  await expect(page.getByText('scaled down from 3000 × 1500')).toBeVisible()
  await page.getByRole('textbox', { name: 'Message' }).fill(`Compare with ${origin}/page`)
  await page.getByRole('button', { name: 'Send' }).click()

  await expect.poll(() => provider.requests.length).toBe(2)
  const { prompt, toolResults } = provider.requests[1]!
  expect(prompt).toMatch(/Quarterly report[^]*Plan for Zoë[^]*1,234.50 €/)
  expect(JSON.stringify(provider.requests[1]!.messages).match(/data:image\/jpeg/g)).toHaveLength(3)
  expect(toolResults.join('\n')).toMatch(/Pumps are cheaper[^]*Prices fell/)
})
