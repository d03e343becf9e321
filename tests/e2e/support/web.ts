import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { listen } from '../../support/site'

export async function freePort() {
  const { port, close } = await listen()
  await close()
  return port
}

/** Starts the built `zod web`. `url` is the address that it prints, with the token. */
export async function startWeb(env: Record<string, string>, port: number, program = 'bin/zod.js') {
  const child = spawn(process.execPath, [program, 'web', '--no-open', `--port=${port}`], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      const address = /http:\S+/.exec(line)
      if (address) resolve(address[0])
    })
    exited.then(([status]) => reject(new Error(`zod web ended with status ${status}.`)))
  })
  return {
    url,
    async stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal)
      await exited
    },
  }
}
