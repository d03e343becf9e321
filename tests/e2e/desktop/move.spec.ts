import { existsSync, readFileSync } from 'node:fs'
import { callHost } from '@core/api/client'
import { expectAccessible } from '../support/axe'
import { answerDialogs } from '../support/desktop'
import { expect, test, windowOf } from '../support/fixtures'

const PASSPHRASE = 'otter lantern river'

test('secrets leave and return under a passphrase, each time confirmed in a system dialog', async ({
  launch,
  profile,
}) => {
  const file = test.info().outputPath('zod.json')
  const app = await launch()
  const dialogs = await answerDialogs(app, ['Cancel', 'Allow', 'Allow'])
  await app.evaluate(({ session }, path) => {
    session.defaultSession.on('will-download', (_, item) => item.setSavePath(path))
  }, file)
  const page = await windowOf(app)
  const dialog = page.getByRole('dialog')
  const press = (name: string) => page.getByRole('button', { name, exact: true }).last().click()
  await expect.poll(profile.hasRunner).toBe(true)
  const secret = { name: 'SHOP', hosts: ['shop.example'], value: 'hush-shop' }
  await profile.connected(({ hostFetch }) => callHost(hostFetch, 'POST /api/secrets/set', secret))

  await press('Settings')
  await press('Data')
  await expect(page).toHaveURL('app://zod/#/settings/data')
  await page.reload()
  await press('Move')
  await dialog.getByLabel('Passphrase').fill(PASSPHRASE)
  await dialog.getByLabel('Once more').fill(PASSPHRASE)
  await press('Export')
  await expect(dialog.getByRole('alert')).toContainText('not confirmed')
  await press('Export')
  await expect(dialog).toContainText('Under the passphrase: the secret SHOP')
  await expectAccessible(page)
  await press('Pause them')
  await expect.poll(() => profile.rows('settings')).toMatchObject([{ moved: true }])
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/}}$/)
  expect(readFileSync(file, 'utf8')).not.toContain('hush')

  await profile.zod('secret', 'remove', 'SHOP')
  const chooser = page.waitForEvent('filechooser')
  await press('Import')
  await (await chooser).setFiles(file)
  await expect(dialog).toContainText('these are left out: the secret SHOP')
  await dialog.getByLabel('Passphrase').fill('not the right one')
  await press('Unlock')
  await expect(dialog.getByRole('alert')).toContainText('passphrase is wrong')
  await dialog.getByLabel('Passphrase').fill(PASSPHRASE)
  await press('Unlock')
  await expect(dialog).toContainText('add the secret SHOP')
  await dialog.getByLabel('Give this access').check()
  await press('Import')
  await expect(dialog).toBeHidden()
  expect(await profile.zod('secret', 'list')).toContain('shop.example')
  expect(await dialogs()).toEqual(Array(3).fill(expect.stringContaining('secret SHOP')))
})
