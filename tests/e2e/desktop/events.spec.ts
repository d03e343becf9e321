import { deliver, openHooks } from '../../events/support'
import { pageCount, statuses } from '../support/desktop'
import { expect, test } from '../support/fixtures'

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
