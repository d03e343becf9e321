// Builds everything into out/, or only the named parts: `npm run build -- cli renderer`.
import { readdirSync } from 'node:fs'
import { resolveConfig } from 'electron-vite'
import { build } from 'vite'
import { alias } from './layers.js'

process.env.NODE_ENV_ELECTRON_VITE = 'production'
const common = { configFile: false, logLevel: 'warn' }
const { config } = await resolveConfig({ logLevel: 'warn' }, 'build', 'production')

/** One classic script. It lists the shell's hashed files, so each new build is a new worker. */
function buildWorker() {
  const assets = readdirSync('out/renderer/assets').map((name) => `/assets/${name}`)
  return build({
    ...common,
    resolve: { alias },
    define: { SHELL_FILES: JSON.stringify(['/', ...assets]) },
    build: {
      outDir: 'out/renderer',
      emptyOutDir: false,
      modulePreload: false,
      target: 'es2023',
      rolldownOptions: {
        input: 'src/renderer/background/worker.ts',
        output: { format: 'iife', entryFileNames: 'sw.js' },
      },
    },
  })
}

function buildCli() {
  return build({
    ...common,
    resolve: { alias },
    // What most commands load is bundled: finding it file by file takes longer than running it.
    ssr: { noExternal: ['birpc', 'commander', 'croner', 'cronstrue', 'hono', 'openai', 'zod'] },
    build: {
      ssr: 'src/cli/main.ts',
      outDir: 'out/cli',
      target: 'node20',
      rolldownOptions: { output: { chunkFileNames: '[name]-[hash].js' } },
    },
  })
}

const parts = {
  main: () => build(config.main),
  preload: () => build(config.preload),
  renderer: () => build(config.renderer).then(buildWorker),
  cli: buildCli,
}

const named = process.argv.slice(2)
const unknown = named.find((name) => !Object.hasOwn(parts, name))
if (unknown) {
  console.error(`No part is called ${unknown}. The parts are ${Object.keys(parts).join(', ')}.`)
  process.exit(2)
}
for (const name of named.length > 0 ? named : Object.keys(parts)) await parts[name]()
