import type { Page } from '@playwright/test'
import { expectAccessible } from '../support/axe'
import { conversation, sidebar } from '../support/chat'
import { expect, test } from '../support/fixtures'

test.use({ demo: true, reducedMotion: 'reduce' })

const card = (page: Page, kind: string) => page.locator(`[data-card=${kind}]`).first()

async function showEveryCard(page: Page) {
  await page.getByRole('button', { name: 'Show me every card' }).click()
  await expect(page.getByRole('button', { name: 'Retry' })).toBeVisible()
}

test('all sixteen cards are drawn, and ticks and decisions are kept', async ({ app }) => {
  await showEveryCard(app)
  const kinds = await app
    .locator('[data-card]:not([data-card=text])')
    .evaluateAll((cards) => cards.map((each) => each.getAttribute('data-card')))
  expect(new Set(kinds).size).toBe(16)
  await expect(conversation(app)).toContainText('Scripted demo')
  await expect(card(app, 'code').locator('code span[style]').first()).toBeVisible()
  // The app itself has no use for this class.
  await expect(app.frameLocator('iframe').locator('.stat-value').first()).toHaveCSS(
    'font-weight',
    '800',
  )

  await app.getByRole('checkbox', { name: 'Sign the installer' }).check()
  await card(app, 'confirmation').getByRole('checkbox', { name: 'notify' }).uncheck()
  await app.getByRole('button', { name: 'Approve' }).click()
  await expect(conversation(app)).toContainText('Approved. Tools to use: write_file.')
  await expect(card(app, 'confirmation')).toContainText('Approved')

  await app.reload()
  await sidebar(app).getByText('Show me every card').click()
  await expect(app.getByRole('checkbox', { name: 'Sign the installer' })).toBeChecked()
  await expect(card(app, 'confirmation')).toContainText('Approved')
  await expect(app.getByRole('checkbox', { name: 'notify' })).not.toBeChecked()
})

test('no main screen has a serious accessibility finding, in either theme', async ({ app }) => {
  async function audit(screen: string) {
    for (const colorScheme of ['light', 'dark'] as const) {
      await app.emulateMedia({ colorScheme })
      await expectAccessible(app, `${screen}, ${colorScheme}`)
    }
  }

  await expect(app.getByRole('heading', { level: 1 })).toBeVisible()
  await audit('welcome')
  await showEveryCard(app)
  await app.getByRole('button', { name: 'Schedule this' }).click()
  await expect(app.getByRole('radio', { name: 'Daily' })).toBeVisible()
  await audit('cards and the task form')
  await app.keyboard.press('ControlOrMeta+j')

  for (const name of ['Activity', 'Inbox', 'Harnesses', 'Memory', 'Usage', 'Settings']) {
    await sidebar(app).getByRole('button', { name }).click()
    await expect(app.getByRole('heading', { name, level: 1 })).toBeVisible()
    await audit(name)
  }

  await app.keyboard.press('ControlOrMeta+k')
  await app.getByRole('combobox', { name: 'Search' }).fill('theme')
  await audit('palette')
  await app.getByRole('option', { name: 'Light theme' }).click()
  await expect(app.locator('body')).toHaveCSS('background-color', 'rgb(250, 250, 250)')
})
