import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const layer = (name: string): string => fileURLToPath(new URL(`src/${name}`, import.meta.url))

export default defineConfig({
  resolve: {
    alias: { '@core': layer('core'), '@host': layer('host'), '@renderer': layer('renderer') },
  },
  test: { include: ['tests/**/*.test.ts'], testTimeout: 60_000, hookTimeout: 60_000 },
})
