import { defineConfig } from '@playwright/test'
import { findChromium } from './scripts/machine.js'

export default defineConfig({
  // The desktop tests share one tray and one notification daemon.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: findChromium() },
  },
  projects: [
    { name: 'browser', testDir: 'tests/e2e/browser' },
    { name: 'desktop', testDir: 'tests/e2e/desktop' },
    { name: 'servers', testDir: 'tests/servers', testMatch: '**/*.spec.ts' },
    {
      name: 'real',
      testDir: 'tests/real',
      testMatch: '**/*.spec.ts',
      timeout: 900_000,
      expect: { timeout: 600_000 },
    },
  ],
})
