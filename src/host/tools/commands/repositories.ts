// What git would run later with the user's rights, and a sandboxed command must not write.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, readdir, readlink, realpath, rm, symlink } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'

const MAX_SEARCHED_FOLDERS = 10_000
const SKIPPED = ['node_modules', '.venv', '__pycache__']
/** `commondir` makes git take its config and hooks from another folder. */
const CONTROL_FILES = ['hooks', 'config', 'config.worktree', 'commondir']

export interface Repositories {
  /** Folders that must not be renamed, or a copy with other hooks could take their place. */
  gitFolders: string[]
  readOnly: string[]
  notes: string[]
  /** Undoes changes to what cannot be made read-only: missing files, and links. Returns notes. */
  restore(): Promise<string[]>
}

export async function protectRepositories(
  folders: string[],
  env: NodeJS.ProcessEnv,
): Promise<Repositories> {
  const { gitFolders, gitFiles, isComplete } = await findRepositories(folders)
  const paths = [...gitFiles]
  for (const folder of gitFolders) {
    paths.push(...CONTROL_FILES.map((name) => join(folder, name)))
    // A folder can be made read-only only if it exists.
    if (!existsSync(join(folder, 'commondir')))
      await mkdir(join(folder, 'hooks')).catch(() => undefined)
    const hooksPath = await gitSetting('core.hooksPath', env, join(folder, 'config'))
    if (hooksPath)
      paths.push(resolve(basename(folder) === '.git' ? dirname(folder) : folder, hooksPath))
  }

  const readOnly: string[] = []
  const links = new Map<string, string | undefined>()
  for (const path of paths) {
    const [real, link] = await Promise.all([realpath(path).catch(absent), linkAt(path)])
    if (real) readOnly.push(real)
    if (link || (!real && gitFolders.includes(dirname(path)))) links.set(path, link)
  }

  async function restore(): Promise<string[]> {
    const notes: string[] = []
    for (const [path, link] of links) {
      // If a link has taken the folder's place, the path now leads somewhere else.
      if ((await realpath(dirname(path)).catch(absent)) !== dirname(path)) continue
      if ((await linkAt(path)) === link && (link || !existsSync(path))) continue
      await rm(path, { recursive: true, force: true })
      if (link) await symlink(link, path)
      notes.push(`A command may not change ${path}, so Zod undid that.`)
    }
    return notes
  }

  const tooMany = `Zod searched only ${MAX_SEARCHED_FOLDERS.toLocaleString('en')} folders for repositories, so a command could change the hooks of deeper ones. Give the task a smaller folder.`
  return { gitFolders, readOnly, restore, notes: isComplete ? [] : [tooMany] }
}

/** Breadth first, so that the limit leaves out the deepest. A `.git` file points to a git folder. */
async function findRepositories(
  folders: string[],
): Promise<{ gitFolders: string[]; gitFiles: string[]; isComplete: boolean }> {
  const gitFolders: string[] = []
  const gitFiles: string[] = []
  const queue = [...folders]
  for (const [count, folder] of queue.entries()) {
    if (count === MAX_SEARCHED_FOLDERS) return { gitFolders, gitFiles, isComplete: false }
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
    const has = (name: string): boolean => entries.some((entry) => entry.name === name)
    const isGitFolder =
      basename(folder) === '.git' || (has('HEAD') && (has('objects') || has('commondir')))
    if (isGitFolder) gitFolders.push(folder)
    for (const entry of entries) {
      const { name } = entry
      const isWanted = isGitFolder
        ? ['modules', 'worktrees'].includes(name)
        : !SKIPPED.includes(name)
      if (entry.isDirectory() && isWanted) queue.push(join(folder, name))
      else if (name === '.git') gitFiles.push(join(folder, name))
    }
  }
  return { gitFolders, gitFiles, isComplete: true }
}

/** The user's name and mail as git has them in `cwd`. The rest of the config can hold tokens. */
export async function gitIdentity(env: NodeJS.ProcessEnv, cwd: string): Promise<string> {
  const lines = await Promise.all(
    ['name', 'email'].map(async (key) => {
      const value = await git(['config', '--get', `user.${key}`], env, cwd)
      return value ? `\t${key} = ${JSON.stringify(value)}\n` : ''
    }),
  )
  return `[user]\n${lines.join('')}`
}

const gitSetting = (key: string, env: NodeJS.ProcessEnv, file: string): Promise<string> =>
  git(['config', '--file', file, '--type=path', '--get', key], env, '/')

/** Empty if git is not installed, or the setting is not there. */
const git = (args: string[], env: NodeJS.ProcessEnv, cwd: string): Promise<string> =>
  promisify(execFile)('git', args, { env, cwd, timeout: 5_000 }).then(
    ({ stdout }) => stdout.trim(),
    () => '',
  )

const absent = (): undefined => undefined
const linkAt = (path: string): Promise<string | undefined> => readlink(path).catch(absent)
