// bubblewrap. sandbox-runtime's own Linux wrapper keeps one policy for a whole process and leaves
// all of the file system readable, so Zod builds an empty root and mounts only what is needed.
import { execFile } from 'node:child_process'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import which from 'which'
import { isInside } from '../folders'
import type { Platform, SandboxSpec } from './platform'

/** Not `/run` or `/var`, whose sockets lead to Docker, D-Bus and databases. */
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/sys', '/snap'],
  ...['/nix/store', '/gnu/store', '/run/current-system', '/home/linuxbrew'],
]
const ISOLATION = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL']
const PROXY_SOCKET = '/run/zod-proxy'
const PROXY_PORT = 31_280
const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+):(\d+)$/

const find = (name: string, path?: string): Promise<string | null> =>
  which(name, { path, nothrow: true })

const install = (name: string): string =>
  `Install the package ${name}, as with \`sudo apt install ${name}\`.`

const mount = (how: string, path: string): string[] => [how, path, path]

export const linux: Platform = {
  async problem(path) {
    const bwrap = await find('bwrap', path)
    if (!bwrap) return `bwrap was not found. ${install('bubblewrap')}`
    const system = SYSTEM.flatMap((folder) => mount('--ro-bind-try', folder))
    const trial = [
      ...ISOLATION,
      ...system,
      '--proc',
      '/proc',
      '--dev',
      '/dev',
      '/bin/sh',
      '-c',
      ':',
    ]
    return promisify(execFile)(bwrap, trial, { timeout: 30_000 }).then(
      () => undefined,
      (error: Error & { stderr?: string }) =>
        `bubblewrap cannot start here (${error.stderr?.trim() || 'it gave no reason'}). It needs unprivileged user namespaces, which a container or AppArmor may forbid.`,
    )
  },

  networkProblem: async (path) =>
    (await find('socat', path)) ? undefined : `socat was not found. ${install('socat')}`,

  async confine(spec) {
    const { shell, command, env, cwd, scratch, hosts, safePath } = spec
    const [bwrap, socat] = await Promise.all([
      which('bwrap', { path: safePath }),
      find('socat', safePath),
    ])
    const socket = join(scratch, 'proxy')
    const proxy = socat ? await (await import('./proxy')).startProxy(hosts, socket) : undefined
    const args = [
      ...ISOLATION,
      ...(proxy ? ['--bind', socket, PROXY_SOCKET] : []),
      ...mounts(spec),
      ...['--chdir', cwd, '--', shell, '-c'],
      ...(socat ? [bridgeScript(hosts), shell, command, socat] : [command]),
    ]
    return { proxy, program: { command: bwrap, args, env: { ...env, ...(proxy && PROXY_ENV) } } }
  },
}

/** The sandbox has a loopback of its own, on which a test suite can start its servers. */
const PROXY_ENV = Object.fromEntries(
  Object.entries({
    http_proxy: `http://127.0.0.1:${PROXY_PORT}`,
    https_proxy: `http://127.0.0.1:${PROXY_PORT}`,
    no_proxy: 'localhost,127.0.0.1,::1',
  }).flatMap(([name, value]) => [name, name.toUpperCase()].map((each) => [each, value])),
)

/** Starts the relays to the proxy, then the command. `$0` is the shell, `$1` the command, `$2` socat. */
function bridgeScript(hosts: string[]): string {
  const relays = new Map([[`${PROXY_PORT},bind=127.0.0.1`, `UNIX-CONNECT:${PROXY_SOCKET}`]])
  // A granted port of this computer appears at the same port inside.
  for (const [, name, port] of hosts.map((host) => LOOPBACK.exec(host) ?? []))
    if (Number(port) >= 1024)
      relays.set(
        `${port},bind=${name === 'localhost' ? '127.0.0.1' : name}`,
        `PROXY:127.0.0.1:${name}:${port},proxyport=${PROXY_PORT}`,
      )
  return [
    ...[...relays].map(
      ([from, to]) => `("$2" -t 600 TCP4-LISTEN:${from},fork,reuseaddr ${to} >/dev/null 2>&1 &)`,
    ),
    // 0A is the state of a listening socket.
    `n=0; until [ "$(grep -c ' 0A ' /proc/net/tcp)" -ge ${relays.size} ] || [ $((n += 1)) -gt 500 ]; do sleep 0.01; done`,
    'exec "$0" -c "$1"',
  ].join('\n')
}

function mounts(spec: SandboxSpec): string[] {
  const { temp, writable, readable, readOnly, unmovable, home, profile } = spec
  const isWritable = (path: string): boolean => writable.some((folder) => isInside(path, folder))
  const isShown = (path: string): boolean =>
    [...SYSTEM, ...readable, ...writable].some((folder) => isInside(path, folder))
  // The way to a folder in /tmp would otherwise be part of the temporary folder, and writable.
  const inTmp = writable.flatMap((path) => /^\/tmp\/[^/]+/.exec(path)?.[0] ?? [])
  const closed = [...[home].filter(isShown), ...inTmp].filter((path) => !isWritable(path))
  const hidden = [...new Set([...closed, ...[profile].filter(isShown)])]
  // A mount point cannot be renamed. Otherwise a made-up profile or repository could take its place.
  const pinned = new Set<string>()
  for (const path of [...unmovable, dirname(profile)])
    for (let above = path; isWritable(above) && above !== '/'; above = dirname(above))
      pinned.add(above)

  const each = (how: string, paths: string[]): [string, string[]][] =>
    paths.map((path) => [path, mount(how, path)])
  const layers: [string, string[]][] = [
    ['/tmp', ['--bind', temp, '/tmp']],
    ...each(
      '--ro-bind-try',
      [...SYSTEM, ...readable].filter((path) => !isWritable(path)),
    ),
    ...each('--bind', [...new Set([temp, ...writable, ...pinned])]),
    ...each('--ro-bind', readOnly.filter(isWritable)),
    ...hidden.map((path): [string, string[]] => [path, ['--tmpfs', path]]),
  ]
  return [
    // A folder is mounted before those inside it.
    ...layers.sort(([a], [b]) => a.length - b.length).flatMap(([, args]) => args),
    ...['--proc', '/proc', '--dev', '/dev'],
    // A write outside the folders must fail, not seem to work and then vanish.
    ...[...hidden, '/'].flatMap((path) => ['--remount-ro', path]),
  ]
}
