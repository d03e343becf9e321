import { defineConfig } from 'vitest/config'
import { alias } from '../../scripts/layers.js'

export default defineConfig({
  resolve: { alias },
  test: {
    include: ['tests/real/**/*.test.ts'],
    // A model on a busy CPU reads under 100 tokens a second.
    testTimeout: 900_000,
    hookTimeout: 900_000,
    fileParallelism: false,
  },
})
