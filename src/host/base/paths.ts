import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

export function defaultHome(env: NodeJS.ProcessEnv): string {
  if (env.ZOD_HOME) return resolve(env.ZOD_HOME)
  if (process.platform === 'darwin') return join(homedir(), 'Library/Application Support/Zod')
  if (process.platform === 'win32') {
    return join(env.APPDATA || join(homedir(), 'AppData/Roaming'), 'Zod')
  }
  return join(env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'zod')
}

export const expandTilde = (path: string): string => path.replace(/^~(?=$|[/\\])/, homedir)

export const archivePath = (home: string): string => join(home, 'zod.sqlite')
/** Shows that the profile has had an archive. It holds the inode of the last one that Zod put there. */
export const archiveIdPath = (home: string): string => join(home, 'archive-id')
export const ownerPath = (home: string): string => join(home, 'owner')
export const addressPath = (home: string): string => join(home, 'run', 'address')
/** `zod web` leaves this file to have a running daemon serve the app. */
export const webRequestPath = (home: string): string => join(home, 'run', 'web-request')

/** A one-line file's text, or undefined when there is no such file. */
export function readLine(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8').trim() || undefined
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}
