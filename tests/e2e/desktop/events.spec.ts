import { deliver, openHooks } from '../../events/support'
import { pageCount, statuses } from '../support/desktop'
import { expect, test, windowOf } from '../support/fixtures'

test('in the tray, a webhook runs its task, and no page stays open for it', async ({
  launch,
  profile,
}) => {
  const hookOf = await openHooks(profile)
  const app = await launch({ args: ['--hidden'] })
  await expect.poll(profile.hasRunner).toBe(true)
  const task = await profile.addTask({
    prompt: 'Look.',
    schedule: { kind: 'webhook' },
    notify: 'never',
  })
  const hook = await hookOf(task.id)
  await expect.poll(pageCount(app)).toBe(0)

  // More than become runs at once, so that the rest are taken from the inbox.
  for (let n = 0; n < 12; n++) await deliver(hook, n, 'Hello')
  await expect.poll(statuses(profile)).toEqual(Array(12).fill('done'))
  await expect.poll(pageCount(app)).toBe(0)
})

test("the tray asks for a manual task's input", async ({ launch, profile, provider }) => {
  const app = await launch({ args: ['--hidden'] })
  await expect.poll(profile.hasRunner).toBe(true)
  // Electron gives no way to read a tray's menu, so the next one is clicked as it is set.
  await app.evaluate(({ Tray }) => {
    Tray.prototype.setContextMenu = (menu) => {
      const [task] = menu?.items.find(({ label }) => label === 'Run')?.submenu?.items ?? []
      const item = task?.submenu?.items.find(({ label }) => label === 'Run with input…')
      if (item) Tray.prototype.setContextMenu = () => {}
      item?.click()
    }
  })
  await profile.addTask({
    prompt: 'Price {{input}}',
    schedule: { kind: 'manual' },
    notify: 'never',
  })
  const dialog = (await windowOf(app)).getByRole('dialog', { name: 'Run with input' })
  await dialog.getByLabel('Input').fill('tea')
  await dialog.getByRole('button', { name: 'Run' }).click()
  await expect.poll(() => provider.requests[0]?.prompt).toContain('Price tea')
})
