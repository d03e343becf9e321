import { join } from 'node:path'
import { startHub } from '../../support/hub'
import { writeTinyModel } from '../../support/tiny-model'
import { expectAccessible } from '../support/axe'
import { expect, test } from '../support/fixtures'

test.use({ demo: true })

test('a model is downloaded from the welcome screen, and managed in Settings', async ({
  web,
  profile,
}) => {
  const file = writeTinyModel(join(profile.home, 'mine.gguf'))
  const hub = await startHub(file)
  try {
    await web.stop()
    Object.assign(profile.env, hub.env)
    await web.start()
    const app = await web.open()
    const press = (name: string | RegExp) => app.getByRole('button', { name }).click()
    const download = app.getByRole('button', { name: /^Download [\d.]+ [MG]B$/ })
    await expect(download).toBeVisible()
    expect(hub.requests).toEqual([])

    hub.faults.stop = { at: 1_000_000, how: 'stall' }
    await download.dblclick()
    await expect(app.getByText('1 MB of 2.5 MB', { exact: true })).toBeVisible()
    await expectAccessible(app)
    await press('Cancel')
    await expect(app.getByText('Stopped at 1 MB')).toBeVisible()

    hub.faults.stop = { at: 2_000_000, how: 'cut' }
    await press('Resume')
    await expect(app.getByRole('alert')).toContainText('The download was cut off')
    hub.faults.stop = undefined
    await press('Resume')
    await expect(app.getByText('A scripted demo is answering')).toBeHidden()
    expect(hub.offsets.slice(0, 2)).toEqual([0, 1_000_000])

    await press('Settings')
    await app.getByText('Models', { exact: true }).click()
    await expect(app.getByLabel('Default model')).toHaveValue(/^on-device\//)
    const path = app.getByLabel('Your own GGUF file')
    await path.fill(join(profile.home, 'zod.sqlite'))
    await press('Add file')
    await expect(path).toHaveAccessibleDescription(/is not a GGUF file/)
    await path.fill(file)
    await press('Add file')
    await expect(app.getByRole('group', { name: 'mine' })).toContainText('Ready')
    await expectAccessible(app)

    await press(/^Remove (?!mine)/)
    await expect(app.getByRole('dialog')).toContainText('frees 2.5 MB')
    await press(/^Remove$/)
    await expect(app.getByLabel('Default model')).toHaveValue('on-device/mine')
    await profile.zod('model', 'remove', 'mine')
    await expect(app.getByRole('group', { name: 'mine' })).toBeHidden()
    await expect(app.getByText('No model is connected')).toBeVisible()
  } finally {
    await hub.close()
  }
})
