import { defineConfig } from '@playwright/test'

export default defineConfig({
  // The desktop tests share one tray and one notification daemon.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: { actionTimeout: 30_000 },
  projects: [
    { name: 'browser', testDir: 'tests/e2e/browser' },
    { name: 'desktop', testDir: 'tests/e2e/desktop' },
  ],
})
