import { expect, test, windowOf } from '../support/fixtures'

test('the window is confined, and an abort reaches the provider before or after its headers', async ({
  launch,
  provider,
}) => {
  const app = await launch()
  const page = await windowOf(app)
  const message = page.getByRole('textbox', { name: 'Message' })

  for (const [place, text] of [undefined, 'Half an answer'].entries()) {
    provider.answer(() => ({ text, stall: true }))
    await message.fill('Go on')
    await message.press('Enter')
    await expect.poll(() => provider.requests.length).toBe(place + 1)
    if (text) await expect(page.getByText(text)).toBeVisible()
    await page.getByRole('button', { name: 'Stop' }).click()
    await expect.poll(() => provider.requests[place]!.aborted).toBe(true)
    await expect(page.getByRole('button', { name: 'Stop' })).toBeHidden()
  }

  const headers = { 'x-note': Buffer.from('日本語').toString('latin1') }
  provider.answer(() => ({ text: 'A header in UTF-8 does no harm.', headers }))
  await message.fill('Once more')
  await message.press('Enter')
  await expect(page.getByRole('main').getByText('does no harm')).toBeVisible()

  expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied')
  expect(await page.evaluate(() => 'require' in window || 'process' in window)).toBe(false)
  const outside = '/..%2f..%2fpackage.json'
  expect(await page.evaluate((path) => fetch(path).then((got) => got.status), outside)).toBe(404)

  // No browser is started: what main would hand to one is noted.
  const opened = await app.evaluateHandle(({ shell }) => {
    const urls: string[] = []
    shell.openExternal = async (url) => void urls.push(url)
    return urls
  })
  await page.evaluate((url) => {
    window.open('other-app:start')
    window.open('/quick.html')
    window.open(`${url}/new`)
    location.href = `${url}/same`
  }, provider.baseUrl)
  await expect
    .poll(() => opened.jsonValue())
    .toEqual([`${provider.baseUrl}/new`, `${provider.baseUrl}/same`])
  expect(
    await app.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows().map(({ webContents }) => webContents.getURL()),
    ),
  ).toEqual([expect.stringMatching(/^app:\/\/zod\/#\/chat\/\w+$/)])
})
