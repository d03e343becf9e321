// Seatbelt, with the profile that sandbox-runtime writes.
import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js'
import { quote } from '@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js'
import type { Platform } from './platform'
import { startProxy } from './proxy'

const DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/tty', '/dev/dtracehelper']

export const macos: Platform = {
  problem: async () =>
    existsSync('/usr/bin/sandbox-exec') ? undefined : '/usr/bin/sandbox-exec was not found.',

  networkProblem: async () => undefined,

  async confine({ shell, command, env, cwd, temp, writable, home, profile, ...spec }) {
    const proxy = await startProxy(spec.hosts)
    // Loopback is the computer's own here, so a granted port on it is reached through the proxy too.
    const inside = ['env', `TMPDIR=${temp}`, 'NO_PROXY=', 'no_proxy=', shell, '-c', command]
    const line = wrapCommandWithSandboxMacOS({
      command: `exec ${quote(inside)}`,
      binShell: shell,
      needsNetworkRestriction: true,
      httpProxyPort: proxy.tcp?.port,
      proxyAuthToken: proxy.tcp?.token,
      readConfig: {
        denyOnly: [home, profile, '/Users', '/Volumes', tmpdir(), dirname(spec.scratch)],
        allowWithinDeny: [temp, ...writable, ...spec.readable],
      },
      writeConfig: {
        allowOnly: [temp, ...writable, ...DEVICES],
        denyWithinAllow: [profile, ...spec.readOnly],
      },
    })
    return { proxy, program: { command: '/bin/sh', args: ['-c', `exec ${line}`], env, cwd } }
  },
}
