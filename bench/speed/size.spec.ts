import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from '@playwright/test'
import { search } from '@core/api/calls'
import { saveTask } from '@core/tasks/save'
import { systemClock as clock } from '@core/util/clock'
import { expect, test, windowOf } from '../../tests/e2e/support/fixtures'
import { openProfile } from '../../tests/e2e/support/profile'
import { median, report, tickMs, timed } from '../figures'
import { launchMs } from '../processes'
import { addMessages, addTasks, hourlyTasks, RARE_WORD } from '../seed'

/** From the click to the frame that shows the session's last message, timed inside the page. */
function openSessionMs(page: Page, n: number) {
  return page
    .getByText(`Session ${n}.`, { exact: true })
    .first()
    .evaluate(async (title: HTMLElement, lastWord) => {
      const startedAt = performance.now()
      title.click()
      do await new Promise(requestAnimationFrame)
      while (!document.querySelector('main')!.textContent.includes(lastWord))
      return performance.now() - startedAt
    }, `end${n}x99`)
}

test('a profile ten times the size', async ({ profile: parent, launch }) => {
  async function measure(tasks: number, messages: number) {
    const home = join(parent.home, String(tasks))
    mkdirSync(home)
    const env = { ...parent.env, ZOD_HOME: home }
    const profile = openProfile(home, env)
    await addTasks(profile, hourlyTasks(tasks))
    await addMessages(profile, messages)

    const app = await launch({ env })
    const page = await windowOf(app)
    await expect.poll(profile.hasRunner).toBe(true)
    await page.getByText('Session 0.').first().waitFor({ timeout: 600_000 })
    // The first housekeeping, with its backup, is not what is measured.
    await sleep(60_000)
    const [task] = await profile.rows('tasks', { limit: 1 })
    const opening = []
    for (let n = 1; n < 12; n++) opening.push(await openSessionMs(page, n))
    const figures = await profile.connected(async ({ store, hostFetch }) => ({
      'opening a session': median(opening),
      tick: await tickMs(store),
      save: await timed(51, (n) => saveTask({ store, clock }, { ...task!, name: `Name ${n}` })),
      'search for a rare word': await timed(101, async () =>
        expect(await search(hostFetch, { query: RARE_WORD })).toHaveLength(1),
      ),
    }))
    await app.close()
    return { ...figures, launch: await launchMs('.', env) }
  }

  const [small, large] = [await measure(100, 10_000), await measure(1_000, 100_000)]
  for (const [what, smallMs] of Object.entries(small))
    report(
      `ten times the size, ${what}`,
      large[what as keyof typeof large],
      smallMs * 1.5,
      'ms',
      smallMs,
    )
})
