// Builds everything into out/, or only the named parts: `npm run build -- cli renderer`.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { resolveConfig } from 'electron-vite'
import { build } from 'vite'
import { buildJobs } from './build-jobs.js'
import { alias } from './layers.js'

process.env.NODE_ENV_ELECTRON_VITE = 'production'
const common = { configFile: false, logLevel: 'warn' }
const { config } = await resolveConfig({ logLevel: 'warn' }, 'build', 'production')

/** One classic script. It lists the shell's hashed files, so each new build is a new worker. */
function buildWorker(input, name) {
  const assets = readdirSync('out/renderer/assets')
    // Few replies have maths, so its library and fonts are not fetched in advance.
    .filter((name) => !/^katex/i.test(name))
    .map((name) => `/assets/${name}`)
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
        input,
        output: { format: 'iife', entryFileNames: name },
      },
    },
  })
}

function buildCli() {
  return build({
    ...common,
    resolve: { alias },
    // Bundled libraries load faster, and the installers carry the command without node_modules.
    ssr: { noExternal: true },
    build: {
      ssr: 'src/cli/main.ts',
      outDir: 'out/cli',
      target: 'node20',
      license: { fileName: 'licenses.md' },
      rolldownOptions: {
        // V8 keeps a module's source in memory. The names stay, for stack traces.
        output: { chunkFileNames: '[name]-[hash].js', minify: { compress: true, mangle: false } },
      },
    },
  })
}

/**
 * The process that runs a model, for both the app and the command. node-llama-cpp is bundled and
 * not installed, because an install outside the checkout would bring its CUDA builds too.
 */
async function buildEngine() {
  const library = 'node_modules/node-llama-cpp'
  const grammar = resolve('src/host/on-device/engine/call-grammar.ts')
  rmSync('out/engine', { recursive: true, force: true })
  await build({
    ...common,
    resolve: { alias: { ...alias, './utils/FunctionCallParamsGrammar.js': grammar } },
    ssr: { noExternal: true },
    build: {
      ssr: true,
      outDir: 'out/engine/lib/dist',
      target: 'node20',
      license: { fileName: 'licenses.md' },
      rolldownOptions: {
        input: { engine: 'src/host/on-device/engine/main.ts' },
        external: [/^@node-llama-cpp\//, /^@reflink\//, 'electron'],
        output: { codeSplitting: false },
      },
    },
  })
  // The library reads these two files, at these places relative to its code.
  const { version } = JSON.parse(readFileSync(`${library}/package.json`, 'utf8'))
  writeFileSync('out/engine/package.json', JSON.stringify({ type: 'module', version }))
  const release = 'llama/binariesGithubRelease.json'
  cpSync(`${library}/${release}`, `out/engine/lib/${release}`)
}

const parts = {
  main: () => build(config.main),
  preload: () => build(config.preload),
  async renderer() {
    await build(config.renderer)
    await buildWorker('src/renderer/background/worker.ts', 'sw.js')
    await buildWorker('src/renderer/server/worker.ts', 'server-sw.js')
  },
  cli: buildCli,
  engine: buildEngine,
  jobs: buildJobs,
}

const named = process.argv.slice(2)
const unknown = named.find((name) => !Object.hasOwn(parts, name))
if (unknown) {
  console.error(`No part is called ${unknown}. The parts are ${Object.keys(parts).join(', ')}.`)
  process.exit(2)
}
const wanted = new Set(named.length > 0 ? named : Object.keys(parts))
// Both contain the host, which must agree with its jobs.
if (wanted.has('main') || wanted.has('cli')) wanted.add('jobs')
for (const name of wanted) await parts[name]()
