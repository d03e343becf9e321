// Builds eval/main.ts with the sources that it imports, and runs it with this script's arguments.
import { rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'vite'
import { alias } from './layers.js'

// Outside out/, which is shipped, and inside the project, where Node finds the dependencies.
const outDir = resolve(`node_modules/.cache/zod-eval/${process.pid}`)
process.on('exit', () => rmSync(outDir, { recursive: true, force: true }))

await build({
  configFile: false,
  logLevel: 'warn',
  resolve: { alias },
  build: {
    ssr: 'eval/main.ts',
    outDir,
    target: 'node20',
    rolldownOptions: {
      output: { entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' },
    },
  },
})
await import(pathToFileURL(resolve(outDir, 'main.mjs')).href)
