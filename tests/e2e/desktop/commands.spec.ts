import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { commandLinesWith } from '../../support/processes'
import { expectAccessible } from '../support/axe'
import { answerDialogs } from '../support/desktop'
import { openDrawer } from '../support/drawer'
import { expect, test, windowOf } from '../support/fixtures'

test("a task's command is confirmed in a system dialog, and its output streams to the run's page", async ({
  launch,
}) => {
  const gate = test.info().outputPath('gate')
  const command = `echo "# begun"; until [ -e '${gate}' ]; do sleep 0.1; done; echo "*ended*"`
  const app = await launch()
  const dialogs = await answerDialogs(app, ['Cancel', 'Allow'])
  const page = await windowOf(app)
  const { drawer, button, field, save, runNow, openLastRun } = await openDrawer(page)
  await button('New task').click()
  await button('Run a command instead').click()
  await field('Command').fill(command)
  await field('Name').fill('Build')
  await button('Save').click()
  await expect(page.getByText('That command was not confirmed.')).toBeVisible()
  await save()
  expect(await dialogs()).toEqual(Array(2).fill(expect.stringContaining(command)))

  await runNow('Build')
  await openLastRun('Build')
  await expect(drawer.getByRole('group', { name: 'Output' })).toHaveText('# begun')
  await expectAccessible(page)
  writeFileSync(gate, '')
  await expect(drawer.getByRole('group', { name: 'Output' })).toHaveText('# begun\n*ended*')
})

test('in a chat, a command is approved, streams across a reload, and ends with Stop', async ({
  launch,
  profile,
  provider,
}) => {
  const folder = test.info().outputPath('work')
  mkdirSync(folder, { recursive: true })
  await profile.zod('folder', 'add', folder)
  const nap = `sleep 600.${process.pid}`
  const command = `touch made; echo sandboxed; ${nap}`
  provider.answer(() => ({ toolCalls: [{ name: 'run_command', arguments: { command } }] }))
  const app = await launch()
  const dialogs = await answerDialogs(app, ['Allow'])
  const page = await windowOf(app)
  await page.getByRole('textbox', { name: 'Message' }).fill('Run it')
  await page.keyboard.press('Enter')

  const approval = page.getByRole('region', { name: 'Approval' })
  await expect(approval).toContainText(command)
  await expect(approval.getByRole('button', { name: 'without the sandbox' })).toBeVisible()
  await approval.getByRole('button', { name: 'Allow once' }).click()
  await expect(page.getByRole('group', { name: 'Output' })).toHaveText('sandboxed')
  expect(await dialogs()).toEqual([expect.stringContaining('in a sandbox')])
  expect(existsSync(join(folder, 'made'))).toBe(true)

  await page.reload()
  await page.getByRole('button', { name: /^Run it/ }).click()
  await expect(page.getByRole('group', { name: 'Output' })).toHaveText('sandboxed')
  await page.getByRole('button', { name: 'Stop' }).click()
  await expect.poll(() => commandLinesWith(nap)).toEqual([])
})
