import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { openHost } from '@host/host'
import { noteOwner, notedOwner, setOwnership } from '@host/profile/owner'
import { onPath } from '../../scripts/machine.js'
import { installService, serviceStatus, uninstallService } from '../../src/cli/service/install'
import { unitText } from '../../src/cli/service/install'
import { openProfile } from '../e2e/support/profile'
import { tempFolder } from '../support/folder'
import { startProvider } from '../support/provider'
import { openShell, until } from './shell'

const KEY = 'sk-$HOME-`id`-"q"-\\-%h'

/** The service managers are scripts that note their calls, and they are all that is on the PATH. */
function openMachine(platform: NodeJS.Platform, uid = 1000, variables = {}) {
  const root = tempFolder()
  const bin = join(root, 'my $tools 100%')
  const home = join(root, `Zod's "data" <&> 100% $HOME [1]`)
  const state = join(root, 'state')
  for (const folder of [bin, join(root, 'run/systemd/system')])
    mkdirSync(folder, { recursive: true })
  const answers = {
    systemctl: `case "$*" in *SubState*) /bin/cat ${state};; esac`,
    launchctl: `case "$*" in print*daemon*) /bin/grep = ${state};; bootout*) : >${state};; esac`,
    loginctl: 'echo Linger=no',
    journalctl: 'echo "zod: Port 80 is in use."',
  }
  for (const [name, script] of Object.entries(answers)) {
    const text = `#!/bin/sh\necho "${name} $*" >>${root}/calls\n${script}\n`
    writeFileSync(join(bin, name), text, { mode: 0o755 })
  }
  for (const name of ['calls', 'state']) writeFileSync(join(root, name), '')
  const env: Record<string, string> = { PATH: bin, ...variables }
  const user = { uid, username: uid ? 'someone' : 'root', homedir: join(root, 'user') }
  const machine = { platform, user, env, root, zod: [process.execPath, resolve('bin/zod.js')] }
  const options = {
    home,
    env,
    log: console,
    confirm: async () => false,
    openExternal: async () => {},
  }
  return {
    machine,
    options,
    home,
    bin,
    calls: () => readFileSync(join(root, 'calls'), 'utf8'),
    setState: (text: string) => writeFileSync(state, text),
    install: (flags: string[] = [], takeOver = false) =>
      installService(machine, options, { flags, takeOver }),
  }
}

/** What systemd would run. `sh` reads the file of variables as it does. */
function readUnit(unit: string) {
  const values = (key: string) =>
    [...unit.matchAll(new RegExp(`^${key}=(.*)`, 'gm'))].map(([, text]) =>
      text!.replaceAll('%%', '%'),
    )
  const words = values('ExecStart')[0]!.match(/"(\\.|[^"])*"/g)!
  const file = values('EnvironmentFile')[0]!.slice(1).replace(/\\(.)/g, '$1')
  return {
    command: [
      ...['/bin/sh', '-c', 'set -a; . "$0"; exec "$@"', file],
      ...words.map((word) => JSON.parse(word).replaceAll('$$', '$')),
    ],
    env: Object.fromEntries(values('Environment').map((pair) => JSON.parse(pair).split('='))),
  }
}

function readPlist(input: string) {
  const script =
    'import json,plistlib,sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))'
  const plist = JSON.parse(execFileSync('python3', ['-c', script], { input, encoding: 'utf8' }))
  return { command: plist.ProgramArguments, env: plist.EnvironmentVariables }
}

test.each([
  [
    'linux',
    readUnit,
    'restart',
    'ActiveState=active\nSubState=running\nMainPID=42',
    /enable-linger someone/,
  ],
  ['darwin', readPlist, 'bootstrap', '\tstate = running\n\tpid = 42', /automatic login/],
] as const)(
  'on %s, the installed unit starts a daemon that has its profile and its key',
  async (platform, read, start, running, note) => {
    const provider = await startProvider()
    onTestFinished(provider.close)
    const { machine, home, bin, calls, setState, install } = openMachine(platform, 1000, {
      ...provider.env,
      OPENAI_API_KEY: KEY,
      UNRELATED_TOKEN: 'private',
    })
    const { unitFile, environmentFile } = await serviceStatus(machine, home)
    const installing = install()
    await until(() => calls().includes(start))
    const unit = readFileSync(unitFile, 'utf8')
    const { command, env } = read(unit)
    const daemon = spawn(command[0], command.slice(1), { env, stdio: 'ignore' })
    onTestFinished(async () => void (daemon.kill(), await once(daemon, 'exit')))
    setState(running)

    expect(await installing).toMatchObject({
      running: true,
      pid: 42,
      notes: [expect.stringMatching(note)],
    })
    expect(unitFile.startsWith(machine.user.homedir)).toBe(true)
    expect(env.PATH.split(':')[0]).toBe(bin)
    expect(unit).not.toContain('sk-')
    expect(readFileSync(environmentFile, 'utf8')).not.toContain('private')
    expect(statSync(environmentFile).mode & 0o777).toBe(0o600)
    const profile = openProfile(home, {})
    const task = await profile.addTask({ prompt: 'Hello', schedule: { kind: 'manual' } })
    expect(await profile.run(task.id)).toMatchObject({ status: 'done', runner: 'daemon' })
    expect(provider.requests[0]!.headers.authorization).toBe(`Bearer ${KEY}`)

    expect(await uninstallService(machine, home)).toBe(true)
    expect(calls()).toMatch(/disable --now zod-\w+\.service|bootout gui\/1000\/app\.zod/)
    expect([unitFile, environmentFile].filter(existsSync)).toEqual([])
    expect(await uninstallService(machine, home)).toBe(false)
  },
)

test.skipIf(!onPath('systemd-analyze'))('systemd reads the paths as they were meant', () => {
  const { machine, home, bin } = openMachine('linux', 0)
  const file = join(machine.root, 'zod.service')
  const program = join(bin, 'systemctl')
  writeFileSync(file, unitText({ ...machine, zod: [program, '/a b/"50%".js'] }, home, ['--web']))
  const verify = (env = {}) =>
    spawnSync('systemd-analyze', ['verify', '--man=no', '--generators=no', file], {
      env: { ...process.env, ...env },
      encoding: 'utf8',
    })
  const { status, stderr } = verify()
  expect([status, stderr.match(/.*zod\.service.*/g)]).toEqual([0, null])
  const { stdout } = verify({ SYSTEMD_LOG_LEVEL: 'debug' })
  expect(stdout).toContain(`Environment: ZOD_HOME=${home}\n`)
  expect(stdout).toContain('"/a b/\\"50%\\".js" daemon --web')
})

test('a daemon that does not stay up is reported with its log, and a reinstall keeps the key', async () => {
  const { machine, home, calls, setState, install } = openMachine('linux', 0, {
    OPENAI_API_KEY: 'sk-one',
  })
  const { unitFile, environmentFile } = await serviceStatus(machine, home)
  expect(unitFile).toMatch(`${machine.root}/etc/systemd/system/`)
  mkdirSync(join(unitFile, '..'), { recursive: true })
  writeFileSync(unitFile, '[Service]\nExecStart=/mine')
  async function failToInstall() {
    setState('SubState=running')
    const before = calls().length
    const failed = expect(install()).rejects.toThrow(/did not stay up.*Port 80 is in use/)
    await until(() => /restart.*\n.*SubState.*\n.*SubState/.test(calls().slice(before)))
    setState('ActiveState=activating\nSubState=auto-restart')
    await failed
    return readFileSync(environmentFile, 'utf8')
  }
  await failToInstall()
  expect(readFileSync(`${unitFile}.before`, 'utf8')).toContain('/mine')
  expect(await serviceStatus(machine, home)).toMatchObject({
    running: false,
    state: 'activating (auto-restart)',
    notes: [expect.stringContaining('Port 80')],
  })
  delete machine.env.OPENAI_API_KEY
  expect(await failToInstall()).toBe('OPENAI_API_KEY="sk-one"\n')
  machine.env.OPENAI_BASE_URL = 'http://127.0.0.1:1/v1'
  expect(await failToInstall()).toBe('OPENAI_BASE_URL="http://127.0.0.1:1/v1"\n')
})

test('uninstalling keeps a copy of a unit that a person wrote', async () => {
  const { machine, home } = openMachine('linux')
  const { unitFile } = await serviceStatus(machine, home)
  mkdirSync(join(unitFile, '..'), { recursive: true })
  writeFileSync(unitFile, '[Service]\nExecStart=/mine')
  expect(await uninstallService(machine, home)).toBe(true)
  expect(readFileSync(`${unitFile}.before`, 'utf8')).toContain('/mine')
})

test('it says what is in the way, and writes no unit', async () => {
  const { machine, options, home, calls, install } = openMachine('linux')
  const attempt = (change: object) =>
    installService({ ...machine, ...change }, options, { flags: [] })
  await expect(attempt({ root: tempFolder() })).rejects.toThrow('systemd is not running here')
  await expect(attempt({ platform: 'win32' })).rejects.toThrow('needs systemd or launchd')
  await expect(attempt({ env: { PATH: '/a\nExecStartPre=/b' } })).rejects.toThrow('line break')

  const app = await openHost({ ...options, holder: 'app' })
  setOwnership(app.context.db(), { owner: 'the-app' })
  noteOwner(home, 'the-app')
  await expect(install([], true)).rejects.toThrow('Zod is open on this profile')
  await app.close()
  await expect(install()).rejects.toThrow('add --take-over')
  expect(await serviceStatus(machine, home)).toMatchObject({ installed: false })
  expect(calls()).not.toContain('enable')

  writeFileSync(machine.user.homedir, 'A file is in the way.')
  await expect(install([], true)).rejects.toThrow(/Cannot write .*zod-\w+\.service/)
  expect(notedOwner(home)).toBeUndefined()
})

test("--print shows the daemon's flags, and refuses those that it would", async (context) => {
  const { zod } = await openShell(context)
  const flags = ['--web', '--port=8080', '--public-url=https://zod.example']
  const { stdout } = await zod('service', 'install', '--print', '--take-over', ...flags)
  for (const flag of flags) expect(stdout).toContain(flag)
  expect(stdout).not.toContain('take-over')
  expect(await zod('service', 'install', '--print', '--web', '--listen=0.0.0.0')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('without encryption'),
  })
  expect((await zod('service', 'install', '--print', flags[2]!)).stderr).toContain('need --web')
})
