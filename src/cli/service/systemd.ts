import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { InputError, messageOf } from '@core/util/errors'
import { runOn, WRITTEN_BY_ZOD, type Machine, type Service, type ServiceManager } from './manager'

const withoutSpecifiers = (text: string): string => text.replaceAll('%', '%%')
const quoted = (text: string): string => `"${withoutSpecifiers(text).replace(/["\\]/g, '\\$&')}"`

/** systemd expands `$NAME` in the arguments, but not in the program's path. */
const commandLine = ([program = '', ...args]: string[]): string =>
  [program, ...args.map((arg) => arg.replaceAll('$', '$$$$'))].map(quoted).join(' ')

/** This setting takes no quotes, and is a pattern. */
const filePattern = (path: string): string => withoutSpecifiers(path).replace(/[\\*?[]/g, '\\$&')

/** A unit of the user's own manager. Root often has none, and gets a system unit. */
export function systemd(machine: Machine, suffix: string): ServiceManager {
  const { user, env, root } = machine
  const isSystem = user.uid === 0
  const scope = isSystem ? [] : ['--user']
  const name = `zod${suffix}.service`
  const unitFile = isSystem
    ? join(root, 'etc/systemd/system', name)
    : join(env.XDG_CONFIG_HOME || join(user.homedir, '.config'), 'systemd/user', name)
  const systemctl = (...args: string[]): Promise<string> =>
    runOn(machine, 'systemctl', ...scope, ...args)
  const loginctl = (...args: string[]): Promise<string> =>
    runOn(machine, 'loginctl', '--no-ask-password', ...args, user.username).catch(() => '')

  function unitOf({ command, variables, environmentFile }: Service): string {
    return [
      `# ${WRITTEN_BY_ZOD}`,
      '[Unit]',
      'Description=Zod',
      ...(isSystem ? ['Wants=network-online.target', 'After=network-online.target'] : []),
      '# It keeps trying, since the address that it listens on may come up late.',
      'StartLimitIntervalSec=0',
      '',
      '[Service]',
      'Type=exec',
      ...(isSystem ? [`User=${user.username}`] : []),
      `ExecStart=${commandLine(command)}`,
      ...Object.entries(variables).map((pair) => `Environment=${quoted(pair.join('='))}`),
      `EnvironmentFile=-${filePattern(environmentFile)}`,
      'Restart=always',
      'RestartSec=5',
      '# Only the daemon gets SIGTERM, and it stops its MCP servers and commands itself.',
      'KillMode=mixed',
      '# A command that runs out of memory must not stop the daemon too.',
      'OOMPolicy=continue',
      '',
      '[Install]',
      `WantedBy=${isSystem ? 'multi-user' : 'default'}.target`,
      '',
    ].join('\n')
  }

  return {
    name,
    unitFile,
    unitOf,
    logCommand: ['journalctl', ...scope, '-u', name, '-f'].join(' '),
    async check() {
      if (!existsSync(join(root, 'run/systemd/system')))
        throw new InputError(
          'systemd is not running here, as in most containers. Have whatever starts programs here run `zod daemon`. `zod service install --print` shows the command and its variables.',
        )
      await systemctl('show', '--property=Version').catch((error: unknown) => {
        const cure = `After su or sudo, log in as ${user.username} instead, such as with ssh.`
        throw new InputError(`${messageOf(error)} ${isSystem ? '' : cure}`)
      })
    },
    async start() {
      await systemctl('daemon-reload')
      await systemctl('enable', name)
      await systemctl('restart', name)
      // Without lingering, a user's services end at logout. `bootProblem` reports a refusal.
      if (!isSystem) await loginctl('enable-linger')
    },
    async remove() {
      await systemctl('disable', '--now', name)
      await rm(unitFile)
      await systemctl('daemon-reload')
    },
    async state() {
      const shown = await systemctl('show', name, '--property=ActiveState,SubState,MainPID')
      const facts = Object.fromEntries(shown.split('\n').map((line) => line.split('=')))
      return {
        running: facts.SubState === 'running',
        state: `${facts.ActiveState} (${facts.SubState})`,
        pid: Number(facts.MainPID) || null,
      }
    },
    lastLog: () => runOn(machine, 'journalctl', ...scope, '-u', name, '-n', '10', '-o', 'cat'),
    async bootProblem() {
      if (isSystem || (await loginctl('--property=Linger', 'show-user')) === 'Linger=yes') return
      return `It stops when you log out, until you run: sudo loginctl enable-linger ${user.username}`
    },
  }
}
