import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import type { RequestListener } from 'node:http'
import { join, resolve } from 'node:path'
import { vi, type TestContext } from 'vitest'
import { openProfile } from '../e2e/support/profile'
import { tempFolder } from '../support/folder'
import { startProvider, type Script } from '../support/provider'
import { listen } from '../support/site'

export const until = <T>(check: () => T | Promise<T>) =>
  vi.waitUntil(check, { timeout: 50_000, interval: 50 })

/** The built `zod`, with a folder and a profile of its own. With no script, the demo answers. */
export async function openShell(
  { onTestFinished }: TestContext,
  script?: Script,
  bin = resolve('bin/zod.js'),
) {
  const folder = tempFolder(onTestFinished)
  const provider = await startProvider(script)
  const profile = openProfile(join(folder, 'home'), script ? provider.env : {})
  onTestFinished(provider.close)

  function start(...args: string[]) {
    const child = spawn(process.execPath, [bin, ...args], { env: profile.env, cwd: folder })
    const output = { stdout: '', stderr: '' }
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text))
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text))
    const ended = once(child, 'close').then(([status]) => ({ status, ...output }))
    const stop = (signal: NodeJS.Signals) => (child.kill(signal), ended)
    onTestFinished(async () => void (await stop('SIGKILL')))
    return { pid: child.pid!, input: child.stdin, output, ended, stop }
  }

  const zod = (...args: string[]) => start(...args).ended

  return {
    folder,
    provider,
    profile,
    start,
    zod,
    /** The command's JSON, and its exit status beside it when that is not 0. */
    async json(...args: string[]) {
      const { status, stdout, stderr } = await zod(...args, '--json')
      if (!stdout) throw new Error(`zod ${args.join(' ')} ended with ${status}: ${stderr}`)
      return status === 0 ? JSON.parse(stdout) : { ...JSON.parse(stdout), exitStatus: status }
    },
    async serve(...args: string[]) {
      const process = start(...args)
      await until(() => process.output.stdout.includes('ready'))
      return process
    },
    write(name: string, content: string) {
      writeFileSync(join(folder, name), content)
      return name
    },
    async site(listener: RequestListener) {
      const { origin, close } = await listen(listener)
      onTestFinished(close)
      return origin
    },
  }
}
