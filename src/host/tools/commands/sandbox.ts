import { existsSync, realpathSync } from 'node:fs'
import { mkdir, mkdtemp, realpath, rm, symlink, writeFile } from 'node:fs/promises'
import { homedir, tmpdir } from 'node:os'
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path'
import { siteGrant } from '@core/schema/grant'
import { isInside } from '../folders'
import { execute, type ExecuteOptions, type Execution } from './execute'
import type { Platform } from './platform'
import { gitIdentity, protectRepositories } from './repositories'

/** In the home folder. Only their programs and packages: `.cargo` and `.m2` hold tokens too. */
const TOOLCHAINS = `
  .nvm .fnm .volta .nodenv .bun/bin .bun/install .deno/bin .asdf .tool-versions
  .cargo/bin .cargo/registry .cargo/git .rustup .pyenv .rbenv .rvm .gem/ruby .ghcup .opam
  .sdkman/candidates .m2/repository go/pkg/mod miniconda3 anaconda3 miniforge3
  .local/pipx .local/share/pipx .local/share/fnm .local/share/mise .local/share/pnpm
  .local/share/uv/python .local/share/uv/tools .cache/node/corepack .cache/ms-playwright`
  .trim()
  .split(/\s+/)
/** What a `bin` folder on the PATH needs beside it. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg']
/** Any other variable may be a secret. */
const KEPT_VARIABLES =
  /^(PATH|LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|JAVA_HOME|GOROOT|NVM_DIR|PYENV_ROOT|PYENV_VERSION|RUSTUP_HOME|RUSTUP_TOOLCHAIN|VOLTA_HOME|VIRTUAL_ENV|CONDA_PREFIX|DEVELOPER_DIR|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL))$/

const SET_VARIABLES = {
  TERM: 'dumb',
  NODE_USE_ENV_PROXY: '1',
  // Each check for an update would be refused, and reported.
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
}

export async function platformSandbox(): Promise<Platform | undefined> {
  if (process.platform === 'linux') return (await import('./linux')).linux
  return process.platform === 'darwin' ? (await import('./macos')).macos : undefined
}

export interface SandboxedCommand {
  shell: string
  command: string
  /** The user's, of which little gets in. */
  env: NodeJS.ProcessEnv
  /** The PATH without the folders that commands can write. */
  safePath: string
  /** Real paths. It starts in the first. */
  folders: string[]
  hosts: string[]
  profile: string
}

/** Each command has its own sandbox, temporary folder and proxy, so no two share any access. */
export async function runInSandbox(
  platform: Platform,
  { shell, command, env, folders, hosts, safePath, ...given }: SandboxedCommand,
  options: ExecuteOptions,
): Promise<Execution & { notes: string[] }> {
  const home = await realpath(env.HOME || homedir()).catch(() => homedir())
  const profile = await realpath(given.profile)
  const writable = folders.filter((folder) => !isInside(folder, profile))
  const readable = toolchains(env.PATH ?? '', safePath, home).filter(
    (path) => !isInside(path, profile),
  )
  const gitEnv = { ...env, PATH: safePath }
  const repositories = await protectRepositories(writable, gitEnv)
  const ownGitConfig = ['.gitconfig', '.config/git'].map((name) => join(home, name))

  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'zod-command-')))
  const temp = join(scratch, 'tmp')
  const tempHome = join(temp, 'home')
  const cwd = writable[0] ?? tempHome
  async function confine(): ReturnType<Platform['confine']> {
    await fillHome(
      tempHome,
      home,
      [...writable, ...readable],
      await gitIdentity(gitEnv, writable[0] ?? '/'),
    )
    const kept = Object.entries(env).filter(([name]) => KEPT_VARIABLES.test(name))
    const own = { ...SET_VARIABLES, HOME: tempHome, TMPDIR: temp }
    return platform.confine({
      ...{ shell, command, cwd, scratch, temp, writable, readable, home, profile, hosts, safePath },
      env: { ...Object.fromEntries(kept), ...own },
      readOnly: [...repositories.readOnly, ...ownGitConfig.filter(existsSync)],
      unmovable: repositories.gitFolders,
    })
  }
  const { program, proxy } = await confine().catch(async (error: unknown) => {
    await rm(scratch, { recursive: true, force: true })
    throw error
  })

  const execution = await execute({ ...program, tempFolder: scratch }, options).finally(() =>
    proxy?.close(),
  )
  const noNetwork = hosts.length > 0 && (await platform.networkProblem(safePath))
  const notes = [
    ...repositories.notes,
    ...(await repositories.restore()),
    ...(noNetwork ? [`The sandbox had no network, not even to granted hosts: ${noNetwork}`] : []),
    ...[...(proxy?.refused ?? [])].map(
      (host) => `The sandbox kept a command from ${host}. That needs the grant ${siteGrant(host)}.`,
    ),
  ]
  return { ...execution, notes }
}

function toolchains(path: string, safePath: string, home: string): string[] {
  const onPath = path
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) => {
      const hasOwnPrefix = basename(folder) === 'bin' && dirname(folder) !== home
      const beside = hasOwnPrefix ? BESIDE_BIN.map((name) => join(dirname(folder), name)) : []
      const found = [folder, ...beside].filter(existsSync)
      // Where a command can write, it could have made a link to any folder.
      return safePath.split(delimiter).includes(folder)
        ? found
        : found.filter((each) => realpathSync(each) === each)
    })
  const found = [...TOOLCHAINS.map((name) => join(home, name)), ...onPath].filter(
    (each) => !isInside(home, each) && existsSync(each),
  )
  return outermost(found)
}

const outermost = (paths: string[]): string[] =>
  [...new Set(paths)].filter((path, _, all) =>
    all.every((other) => other === path || !isInside(path, other)),
  )

/** A home folder in which caches can be written, and `~/…` still finds toolchains and the folders. */
async function fillHome(
  tempHome: string,
  home: string,
  shown: string[],
  gitConfig: string,
): Promise<void> {
  await mkdir(tempHome, { recursive: true })
  await writeFile(join(tempHome, '.gitconfig'), gitConfig)
  for (const path of outermost(shown.filter((each) => each !== home && isInside(each, home)))) {
    const link = join(tempHome, relative(home, path))
    await mkdir(dirname(link), { recursive: true })
    await symlink(path, link)
  }
}
