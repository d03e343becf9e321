import { defineConfig } from 'vitest/config'
import { alias } from './scripts/layers.js'

export default defineConfig({
  resolve: { alias },
  test: {
    include: ['tests/**/*.test.ts'],
    exclude: ['tests/{real,servers}/**'],
    globalSetup: 'scripts/build-jobs.js',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The default of one second makes a test fail on a busy machine.
    expect: { poll: { timeout: 30_000 } },
    maxWorkers: '100%',
  },
})
