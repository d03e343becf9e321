import { expect, type Page } from '@playwright/test'

export const drawerOf = (page: Page) => page.getByRole('complementary', { name: 'Scheduler' })

/** Opens the Scheduler drawer, and gives the moves that a user makes in it. */
export async function openDrawer(page: Page) {
  await page.getByRole('button', { name: 'Scheduler', exact: true }).click()
  const drawer = drawerOf(page)
  const button = (name: string | RegExp) => drawer.getByRole('button', { name })
  const field = (label: string) => drawer.getByLabel(label, { exact: true })
  const row = (name: string) => drawer.getByRole('article', { name, exact: true })
  return {
    drawer,
    button,
    field,
    row,
    mode: (name: string) => drawer.getByRole('radio', { name }).check(),
    /** Starts a task whose prompt, and so its name, is `prompt`. */
    async begin(prompt: string) {
      await button('New task').click()
      await field('Prompt').fill(prompt)
    },
    async save() {
      await button(/^Save( mine)?$/).click()
      await expect(button('New task')).toBeVisible()
    },
    runNow: (name: string) => row(name).getByRole('button', { name: 'Run now' }).click(),
    async choose(name: string, action: string) {
      await row(name).getByRole('button', { name: 'Task actions' }).click()
      await page.getByRole('menuitem', { name: action }).click()
    },
    async openLastRun(name: string) {
      await row(name).getByRole('button', { name }).click()
      await drawer.getByRole('list', { name: 'Runs' }).getByRole('button').first().click()
    },
  }
}
