import { makeDocx } from '../../support/documents'
import { expect, test, windowOf } from '../support/fixtures'

test('the app refuses a document past the memory limit, and reads the next one', async ({
  launch,
}) => {
  const page = await windowOf(await launch())
  async function attach(name: string, megabytes: number) {
    const chooser = page.waitForEvent('filechooser')
    await page.getByRole('button', { name: 'Attach files' }).click()
    await (await chooser).setFiles({ name, mimeType: '', buffer: makeDocx(megabytes) })
  }
  await attach('big.docx', 1_500)
  await expect(page.getByText('Reading big.docx needed more than 800 MB of memory.')).toBeVisible({
    timeout: 60_000,
  })
  await attach('small.docx', 1)
  await expect(page.getByRole('button', { name: 'Remove small.docx' })).toBeVisible()
})
