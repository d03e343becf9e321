import { defineConfig } from '@playwright/test'
import { findChromium } from './scripts/machine.js'

/** What `npm test` runs in a browser. */
const QUICK = ['chat.spec.ts', 'task-form.spec.ts']

export default defineConfig({
  workers: 2,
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
    // The desktop tests share one tray and one notification daemon.
    { name: 'desktop', testDir: 'tests/e2e/desktop', workers: 1 },
    { name: 'quick', testDir: 'tests/e2e/browser', testMatch: QUICK },
    { name: 'browser', testDir: 'tests/e2e/browser', testIgnore: QUICK },
    { name: 'install', testDir: 'tests/e2e/install', timeout: 600_000 },
    { name: 'servers', testDir: 'tests/servers', testMatch: '**/*.spec.ts' },
    {
      name: 'real',
      testDir: 'tests/real',
      testMatch: '**/*.spec.ts',
      workers: 1,
      timeout: 900_000,
      expect: { timeout: 600_000 },
    },
  ],
})
