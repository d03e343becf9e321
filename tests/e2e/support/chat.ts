import type { Page } from '@playwright/test'

export const messageField = (page: Page) =>
  page.getByRole('textbox', { name: 'Message', exact: true })
export const conversation = (page: Page) => page.getByRole('log', { name: 'Conversation' })
export const sidebar = (page: Page) => page.getByRole('navigation', { name: 'Main' })

export async function say(page: Page, text: string) {
  await messageField(page).fill(text)
  await page.getByRole('button', { name: 'Send', exact: true }).click()
}
