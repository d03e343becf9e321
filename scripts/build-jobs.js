import { cpSync, readdirSync, statSync } from 'node:fs'
import { build } from 'vite'
import { alias } from './layers.js'

/** What the readers load from beside their code, with the licences of what is compiled into it. */
const ASSETS = {
  'pdfium.wasm': '@embedpdf/pdfium/dist/pdfium.wasm',
  'pdfium.license.txt': '@embedpdf/pdfium/LICENSE.pdfium',
  'magick.wasm': '@imagemagick/magick-wasm/dist/x86/magick.wasm',
  'magick.license.txt': '@imagemagick/magick-wasm/NOTICE',
}

/** The process that runs every `*.jobs.ts`, for the app, the command and the tests. */
export async function buildJobs() {
  await build({
    configFile: false,
    logLevel: 'warn',
    resolve: { alias },
    ssr: { noExternal: true },
    build: {
      ssr: true,
      outDir: 'out/jobs',
      target: 'node20',
      license: { fileName: 'licenses.md' },
      rolldownOptions: {
        input: { main: 'src/host/job-process.ts' },
        output: { chunkFileNames: '[name]-[hash].js' },
      },
    },
  })
  for (const [name, path] of Object.entries(ASSETS))
    cpSync(`node_modules/${path}`, `out/jobs/${name}`)
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

export async function buildJobsIfStale() {
  const builtAt = changedAt('out/jobs/main.js')
  const sources = ['src/core', 'src/host'].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  )
  if ([...sources, 'package-lock.json'].some((path) => changedAt(path) > builtAt)) await buildJobs()
}

/** Vitest's global setup. Tests run the host from source, but a child process needs a build. */
export async function setup(project) {
  project.onTestsRerun(buildJobsIfStale)
  await buildJobsIfStale()
}
