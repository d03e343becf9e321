import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { resolve } from 'node:path'

const packaged = (name: string) =>
  resolve(`node_modules/@modelcontextprotocol/${name}/dist/index.js`)
export const EVERYTHING = packaged('server-everything')
export const FILESYSTEM = packaged('server-filesystem')
export const AWKWARD = resolve('tests/tools/awkward-server.js')

export const node = (...args: string[]) => ({ command: process.execPath, args })

/** The living processes whose command line holds `mark`. */
export function processesWith(mark: string) {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' }).split('\n')
  return lines.filter((line) => line.includes(mark))
}

/** The real server-everything over HTTP. Left to itself, it would listen on every interface. */
export async function startEverything(mode: 'streamableHttp' | 'sse', port = 0) {
  const onLoopback = `
    import { Server } from 'node:net'
    process.on('disconnect', () => process.exit())
    const { listen } = Server.prototype
    Server.prototype.listen = function () {
      return listen.call(this, ${port}, '127.0.0.1', () => process.send(this.address().port))
    }`
  const args = [
    '--import',
    `data:text/javascript,${encodeURIComponent(onLoopback)}`,
    EVERYTHING,
    mode,
  ]
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] })
  const exited = once(child, 'exit')
  const kill = async () => void (child.kill('SIGKILL'), await exited)
  const [bound] = await once(child, 'message')
  return {
    kill,
    port: bound as number,
    url: `http://127.0.0.1:${bound}/${mode === 'sse' ? 'sse' : 'mcp'}`,
  }
}
