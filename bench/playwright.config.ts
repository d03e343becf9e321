import { defineConfig } from '@playwright/test'
import base from '../playwright.config'

export default defineConfig({
  ...base,
  workers: 1,
  timeout: 30 * 60_000,
  expect: { timeout: 180_000 },
  outputDir: '../test-results',
  projects: [
    { name: 'speed', testDir: 'speed' },
    { name: 'soak', testDir: 'soak' },
  ],
})
