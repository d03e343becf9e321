import { execFileSync } from 'node:child_process'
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
