import { startProvider } from '../../support/provider'
import { expect, test, windowOf } from '../support/fixtures'

test("on the desktop, Stop hangs up on the provider, and Chromium's network faults are named", async ({
  launch,
  provider,
}) => {
  const page = await windowOf(await launch())
  const chat = page.getByRole('main')
  async function send(text: string) {
    await expect(chat.getByRole('button', { name: 'Stop' })).toBeHidden()
    await page.getByLabel('Message', { exact: true }).fill(text)
    await page.keyboard.press('Enter')
  }

  for (const [place, text] of [undefined, 'Half an answer'].entries()) {
    provider.answer(() => ({ stall: true, text }))
    await send('Wait')
    await expect.poll(() => provider.requests.length).toBe(place + 1)
    if (text) await expect(chat.getByText(text)).toBeVisible()
    await chat.getByRole('button', { name: 'Stop' }).click()
    await expect.poll(() => provider.requests[place]!.aborted).toBe(true)
  }

  provider.answer(() => ({ status: 401, error: 'Bad key' }))
  await send('Key')
  await expect(chat.getByText(/rejected the API key.*OPENAI_API_KEY/)).toBeVisible()

  const elsewhere = await startProvider()
  const location = `${elsewhere.baseUrl}/chat/completions`
  provider.answer(() => ({ status: 307, headers: { location } }))
  await send('Redirect')
  await expect(chat.getByText(/redirects elsewhere/)).toBeVisible()
  await elsewhere.close()
  expect(elsewhere.requests).toEqual([])

  await provider.close()
  await send('Dead')
  await expect(chat.getByText(/was refused\. Start the server/)).toBeVisible()
})
