// Opens the desktop app or, where that cannot be done, browser mode.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { findElectron, hasDisplay, sandboxArgs } from './machine.js'

const FAILED_START_MS = 5_000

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

async function build(...parts) {
  if (await run(process.execPath, ['scripts/build.js', ...parts])) process.exit(1)
}

const electron = hasDisplay ? await findElectron() : { problem: 'There is no display' }
if (electron.path) {
  await build()
  const startedAt = Date.now()
  const status = await run(electron.path, ['.', ...sandboxArgs, ...process.argv.slice(2)])
  if (status === 0 || Date.now() - startedAt > FAILED_START_MS) process.exit(status)
  console.log('Electron could not open a window, so Zod starts in browser mode.')
} else {
  console.log(`${electron.problem}, so Zod starts in browser mode.`)
  await build('renderer', 'cli')
}
process.exit(
  await run(process.execPath, ['bin/zod.js', 'web', ...(hasDisplay ? [] : ['--no-open'])]),
)
