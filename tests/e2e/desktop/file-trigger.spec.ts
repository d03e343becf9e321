import { realpathSync, writeFileSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { closeWindows, statuses, windowCount } from '../support/desktop'
import { openDrawer } from '../support/drawer'
import { expect, test, windowOf } from '../support/fixtures'

test('a task from the form gets a test file, and then a real one while the app is in the tray', async ({
  launch,
  profile,
  provider,
}, testInfo) => {
  await mkdir(testInfo.outputPath('inbox'))
  const inbox = realpathSync(testInfo.outputPath('inbox'))
  writeFileSync(join(inbox, 'old.txt'), 'From before')
  const app = await launch()
  await app.evaluate(({ dialog }) => {
    dialog.showMessageBox = async () => ({ response: 1, checkboxChecked: false })
  })
  const page = await windowOf(app)
  const { begin, mode, field, button, drawer } = await openDrawer(page)
  await begin('Sum it up')
  await mode('File')
  await field('Folder to watch').fill(join(inbox, 'nowhere'))
  await field('Files that count').fill('*.txt')
  await button('Save and test').click()
  await expect(drawer.getByRole('alert')).toContainText('There is no folder')
  await field('Folder to watch').fill(inbox)
  await button('Save and test').click()

  const dialog = page.getByRole('dialog', { name: 'Send a test event' })
  const chooser = page.waitForEvent('filechooser')
  await dialog.getByRole('button', { name: 'Add file' }).click()
  await (await chooser).setFiles(join(inbox, 'old.txt'))
  await dialog.getByRole('button', { name: 'Run', exact: true }).click()
  await expect.poll(statuses(profile)).toEqual(['done'])
  expect(provider.requests[0]!.prompt).toContain(join(inbox, 'old.txt'))

  await closeWindows(app)
  await expect.poll(windowCount(app)).toBe(0)
  writeFileSync(join(inbox, 'new.txt'), 'Due in March')
  await expect.poll(statuses(profile)).toEqual(['done', 'done'])
  expect(provider.requests[1]!.prompt).toContain('Due in March')
})
