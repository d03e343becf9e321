import { defineConfig } from 'vitest/config'
import base, { common } from '../../vitest.config.ts'

export default defineConfig({
  ...base,
  test: {
    ...common,
    include: ['tests/servers/**/*.test.ts'],
    testTimeout: 300_000,
  },
})
