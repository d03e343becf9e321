import { mkdir, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { InputError } from '@core/util/errors'
import { runOn, WRITTEN_BY_ZOD, type Machine, type Service, type ServiceManager } from './manager'

/** launchd reads no file of variables, so a shell does, and then becomes the daemon. */
const WITH_VARIABLES = 'set -a; [ ! -f "$0" ] || . "$0"; exec "$@"'
/** launchd kills a job that has not ended after 20 s. */
const STOP_CHECKS = 100
const STOP_CHECK_MS = 250

const escaped = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
const string = (text: string): string => `<string>${escaped(text)}</string>`

/** An agent of the user's login session. */
export function launchd(machine: Machine, suffix: string, home: string): ServiceManager {
  const { uid, homedir, username } = machine.user
  const name = `app.zod.daemon${suffix}`
  const unitFile = join(homedir, 'Library/LaunchAgents', `${name}.plist`)
  const logFile = join(home, 'logs', 'daemon.log')
  const domain = `gui/${uid}`
  const job = `${domain}/${name}`
  const launchctl = (...args: string[]): Promise<string> => runOn(machine, 'launchctl', ...args)
  const describe = (): Promise<string> => launchctl('print', job).catch(() => '')

  function unitOf({ command, variables, environmentFile }: Service): string {
    const args = ['/bin/sh', '-c', WITH_VARIABLES, environmentFile, ...command]
    const pairs = Object.entries(variables).map(
      ([key, value]) => `<key>${key}</key>${string(value)}`,
    )
    return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${WRITTEN_BY_ZOD} -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
    ${args.map(string).join('\n    ')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${pairs.join('\n    ')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>StandardOutPath</key>${string(logFile)}
  <key>StandardErrorPath</key>${string(logFile)}
</dict>
</plist>
`
  }

  /** `bootout` returns before the job has gone, and until then `bootstrap` fails. */
  async function stop(): Promise<void> {
    if (!(await describe())) return
    await launchctl('bootout', job).catch(() => undefined)
    for (let checks = 0; await describe(); checks++) {
      if (checks === STOP_CHECKS) throw new Error(`launchd did not stop ${name}.`)
      await sleep(STOP_CHECK_MS)
    }
  }

  return {
    name,
    unitFile,
    unitOf,
    logCommand: `tail -f '${logFile.replaceAll("'", "'\\''")}'`,
    async check() {
      if (uid === 0) throw new InputError('On macOS, run this as yourself and without sudo.')
      await launchctl('print', domain).catch(() => {
        throw new InputError(
          `launchd runs an agent only for a user who is logged in. Log in as ${username} on this Mac's screen first.`,
        )
      })
    },
    async start() {
      await mkdir(dirname(logFile), { recursive: true, mode: 0o700 })
      await stop()
      await launchctl('enable', job)
      await launchctl('bootstrap', domain, unitFile)
    },
    async remove() {
      await stop()
      await rm(unitFile)
    },
    async state() {
      const facts = await describe()
      const state = /^\s*state = (.+)/m.exec(facts)?.[1] ?? 'not loaded'
      const pid = Number(/^\s*pid = (\d+)/m.exec(facts)?.[1]) || null
      return { running: state === 'running', state, pid }
    },
    lastLog: () => runOn(machine, 'tail', '-n', '10', logFile),
    bootProblem: async () =>
      'It runs while you are logged in. To have it start after a reboot, turn on automatic login.',
  }
}
