// Builds eval/main.ts with the sources that it imports, and runs it with this script's arguments.
import { rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'vite'
import { buildJobsIfStale } from './build-jobs.js'
import { alias } from './layers.js'

// Outside out/, which is shipped, and inside the package, whose dependencies and imports it needs.
const outDir = resolve(`dist/eval-${process.pid}`)
process.on('exit', () => rmSync(outDir, { recursive: true, force: true }))

await buildJobsIfStale()
await build({
  configFile: false,
  logLevel: 'warn',
  resolve: { alias },
  build: { ssr: 'eval/main.ts', outDir, target: 'node20' },
})
await import(pathToFileURL(resolve(outDir, 'main.js')).href)
