// Opens the desktop app or, where that cannot be done, browser mode.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { findElectron, hasDisplay, sandboxArgs } from './machine.js'

const FAILED_START_MS = 5_000
const OUTPUTS = ['main/index.js', 'preload/index.cjs', 'renderer/sw.js', 'cli/main.js']

async function run(program, args) {
  const child = spawn(program, args, { stdio: 'inherit' })
  let stopped = false
  const stop = () => {
    stopped = true
    child.kill('SIGTERM')
  }
  process.on('SIGINT', stop).on('SIGTERM', stop)
  const [status] = await once(child, 'exit')
  return stopped ? 0 : (status ?? 1)
}

async function buildIfStale() {
  const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
  const sources = ['src', 'examples'].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
  )
  const editedAt = Math.max(...[...sources, 'package-lock.json'].map(changedAt))
  if (OUTPUTS.every((path) => changedAt(join('out', path)) > editedAt)) return
  console.log('Building Zod.')
  if (await run(process.execPath, ['scripts/build.js'])) process.exit(1)
}

const electron = hasDisplay ? await findElectron() : { problem: 'There is no display' }
if (electron.path) {
  await buildIfStale()
  const startedAt = Date.now()
  const status = await run(electron.path, ['.', ...sandboxArgs, ...process.argv.slice(2)])
  if (status === 0 || Date.now() - startedAt > FAILED_START_MS) process.exit(status)
  console.log('Electron could not open a window, so Zod starts in browser mode.')
} else {
  console.log(`${electron.problem}, so Zod starts in browser mode.`)
  await buildIfStale()
}
process.exit(
  await run(process.execPath, ['bin/zod.js', 'web', ...(hasDisplay ? [] : ['--no-open'])]),
)
