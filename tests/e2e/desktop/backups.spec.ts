import { backUpNow, restoreBackup } from '@core/api/calls'
import { everythingArchived } from '../support/archive'
import { expect, test, windowOf } from '../support/fixtures'

test('a one-time task that ran after the backup does not run again', async ({
  launch,
  profile,
  provider,
}) => {
  const page = await windowOf(await launch())
  await expect.poll(profile.hasRunner).toBe(true)
  await profile.zod('pause')
  await profile.zod('task', 'add', '--name', 'Once', '--prompt', 'Hi', '--at', 'in 2 seconds')
  await expect
    .poll(async () => (await everythingArchived(profile.home)).map(({ table }) => table))
    .toContain('tasks')
  const { name } = await profile.connected(({ hostFetch }) => backUpNow(hostFetch))
  await profile.zod('resume')
  await expect.poll(() => profile.rows('runs')).toMatchObject([{ status: 'done' }])

  await profile.connected(({ hostFetch }) => restoreBackup(hostFetch, name))
  await expect(page.getByText('were loaded from the archive')).toBeVisible()
  expect(await profile.rows('runs')).toMatchObject([{ status: 'skipped' }])
  expect(await profile.rows('progress')).toMatchObject([{ finished: true, nextDueAt: null }])
  expect(provider.requests).toHaveLength(1)
})
