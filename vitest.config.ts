import { defineConfig } from 'vitest/config'
import { alias } from './scripts/layers.js'

/** These start many processes, simulate long times or move large files. */
const SLOW = [
  'tests/cli/!(contract).test.ts',
  'tests/{archive,eval,events,core/simulation}/*.test.ts',
  'tests/models/on-device-*.test.ts',
  'tests/readers/documents.test.ts',
  'tests/tools/{commands,limits}.test.ts',
  'tests/transfer/{move,stream}.test.ts',
]

/** For every suite. */
export const common = {
  globalSetup: 'scripts/build-jobs.js',
  maxWorkers: '100%',
  testTimeout: 60_000,
  hookTimeout: 60_000,
  // The default of one second makes a test fail on a busy machine.
  expect: { poll: { timeout: 30_000 } },
}

const SUITES = [
  { name: 'quick', include: ['tests/**/*.test.ts'], exclude: ['tests/{real,servers}/**', ...SLOW] },
  { name: 'slow', include: SLOW },
]

export default defineConfig({
  resolve: { alias },
  test: { ...common, projects: SUITES.map((test) => ({ extends: true, test })) },
})
