// Git runs hooks, and programs that its config names, with the user's rights. Writing either would
// turn "may edit files" into "may run anything".
import { readdir, readFile, realpath, stat } from 'node:fs/promises'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { InputError } from '@core/util/errors'
import { expandTilde } from '../base/paths'
import { isInside } from './folders'

const GIT_NAME = /^\.(git|gitconfig|githooks|husky)[. ]*$/i
const USER_CONFIG = /[/\\]\.config[/\\]git($|[/\\])/i
const NAMED_PATH = /^\s*(hookspath|path)\s*=\s*"?([^"#;\r\n]+)/gim

/** Refuses a real path that is, holds or lies in a repository's hooks, config or own folder. */
export async function refuseGitInternals(path: string): Promise<void> {
  if (await isGitInternal(path))
    throw new InputError(
      `${path} belongs to git's hooks, config or own data, which the file tools never change. Leave that to the user.`,
    )
}

async function isGitInternal(path: string): Promise<boolean> {
  // A file named HEAD would make a bare repository of a folder that has a config already.
  if (basename(path) === 'HEAD' || USER_CONFIG.test(path)) return true
  if (path.split(sep).some((name) => GIT_NAME.test(name))) return true
  const above: string[] = []
  for (let folder = path; folder !== dirname(folder);) above.push((folder = dirname(folder)))
  const guarded = (await Promise.all(above.map(guardedBy))).flat()
  return guarded.some((each) => isInside(path, each) || isInside(each, path))
}

/** What git would run or obey for a repository at `folder`, with links followed. */
async function guardedBy(folder: string): Promise<string[]> {
  const exists = (name: string): Promise<unknown> => stat(join(folder, name)).catch(() => undefined)
  if ((await exists('HEAD')) && (await exists('refs'))) return [folder]
  if (!(await exists('.git'))) return []
  const git = join(folder, '.git')
  const config = await readFile(join(git, 'config'), 'utf8').catch(() => '')
  const named = [...config.matchAll(NAMED_PATH)].map(([, key = '', value = '']) =>
    resolve(key.toLowerCase() === 'path' ? git : folder, expandTilde(value.trim())),
  )
  const hooks = join(git, 'hooks')
  const linked = (await readdir(hooks, { withFileTypes: true }).catch(() => []))
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => join(hooks, name))
  const all = [git, join(git, 'config'), hooks, ...linked, ...named]
  return Promise.all(all.map((each) => realpath(each).catch(() => each)))
}
