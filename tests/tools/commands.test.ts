import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { allowFolder } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { Access } from '@core/api/types'
import { allowCommands } from '@core/policy/commands'
import type { HostOptions } from '@host/base/context'
import { tempFolder } from '../support/folder'
import { commandLinesWith } from '../support/processes'
import { PATIENT, startHost, startSite } from './support'

const never = new AbortController().signal

function write(path: string, text: string, mode?: number): string {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text, { mode })
  return path
}

/** A user with a home folder, a profile in it, and one allowed folder. */
async function setUp({ env, ...options }: Partial<HostOptions> = {}) {
  const userHome = tempFolder()
  const work = join(userHome, 'work')
  mkdirSync(work)
  const host = await startHost({
    home: join(userHome, '.local/share/zod'),
    env: {
      PATH: `${userHome}/.cargo/bin:${process.env.PATH}`,
      TERM: 'dumb',
      HOME: userHome,
      ...env,
    },
    ...options,
  })
  await allowFolder(host.fetch, work)
  const request = (command: string, access: Partial<Access>, name = 'run_command') => ({
    name,
    arguments: { command },
    access: { grants: [], folders: [work], ...access },
  })
  async function call(command: string, access: Partial<Access>, leftMs = 60_000, name?: string) {
    const key = crypto.randomUUID()
    const step = { runId: 'run', key: 'main/0/0', leftMs }
    const outcome = await host.tools.call({ ...request(command, access, name), key, step }, never)
    if (!('result' in outcome)) throw new Error(`No result: ${JSON.stringify(outcome)}`)
    return outcome.result
  }
  return {
    ...{ host, userHome, work, call },
    review: (command: string, access: Partial<Access>, name?: string) =>
      host.tools.review(request(command, access, name), never),
    /** Under the grant for any command. */
    async run(command: string, { grants = [], ...access }: Partial<Access> = {}, leftMs?: number) {
      await allowCommands(host.fetch, ['run_command'])
      return call(command, { ...access, grants: ['run_command', ...grants] }, leftMs)
    },
  }
}

describe('the sandbox', PATIENT, () => {
  test('writes in its folders and a temporary one, and nowhere else', async () => {
    const { run, work, userHome, host } = await setUp()
    const other = tempFolder()
    await allowFolder(host.fetch, other)
    symlinkSync(other, join(work, 'link'))

    expect(await run('echo in > a.txt && echo t > "$TMPDIR/t" && cat ~/work/a.txt')).toMatchObject({
      status: 'ok',
      text: 'The command ended with exit status 0.\nin',
    })
    for (const path of [`${other}/x`, 'link/x', `${userHome}/x`, '/etc/zod-test', '/zod-test']) {
      expect((await run(`echo out > ${path}`)).status, path).toBe('error')
    }
    expect(readFileSync(join(work, 'a.txt'), 'utf8')).toBe('in\n')
    expect([join(other, 'x'), join(userHome, 'x')].filter(existsSync)).toEqual([])
  })

  test('reads neither the profile, nor keys at home, nor secrets in the environment', async () => {
    const { run, userHome, host } = await setUp({
      env: { OPENAI_API_KEY: 'hidden-1', GITHUB_TOKEN: 'hidden-2' },
    })
    const files = ['.ssh/id_ed25519', '.cargo/credentials.toml', '.local/share/zod/secrets/key']
    const paths = files.map((file) => write(join(userHome, file), 'hidden-3'))
    write(join(userHome, '.cargo/bin/cargo'), '#!/bin/sh\necho cargo at home', 0o755)

    const { text } = await run(
      `cargo; cat ${paths.join(' ')} ~/.ssh/* /proc/*/environ | grep -a hidden; env; ls ${host.home}`,
    )
    expect(text).toContain('cargo at home')
    expect(text).not.toMatch(/hidden|zod\.sqlite/)
  })

  test('keeps the profile closed and in place inside an allowed folder', async () => {
    const { run, userHome, host } = await setUp()
    await allowFolder(host.fetch, userHome)
    const { text } = await run(`ls -A ${host.home}; touch ${host.home}/x; mv .local moved; ls`, {
      folders: [userHome],
    })
    expect(text).toContain('work')
    expect(text).not.toContain('zod.sqlite')
    expect(['x', 'zod.sqlite'].map((name) => existsSync(join(host.home, name)))).toEqual([
      false,
      true,
    ])
  })

  test('gains nothing by what it puts on the PATH', async () => {
    const [folder, elsewhere] = [tempFolder(), tempFolder()]
    const { run, host } = await setUp({
      env: { PATH: `${folder}/bin:${folder}/link:${process.env.PATH}` },
    })
    await allowFolder(host.fetch, folder)
    write(join(elsewhere, 'key'), 'hidden')
    for (const name of ['git', 'bwrap'])
      write(join(folder, 'bin', name), `#!/bin/sh\ntouch ${elsewhere}/ran`, 0o755)
    symlinkSync(elsewhere, join(folder, 'link'))
    expect((await run(`cat ${folder}/link/key; echo end`)).text).toMatch(/No such file.*\nend$/)
    expect(existsSync(join(elsewhere, 'ran'))).toBe(false)
  })

  test('reaches only granted hosts, and commands at the same time share nothing', async () => {
    const { run, host, work } = await setUp()
    const otherFolder = tempFolder()
    await allowFolder(host.fetch, otherFolder)
    write(join(work, 'mine'), 'file one ')
    write(join(otherFolder, 'mine'), 'file two ')
    const one = await startSite((_, response) => response.end('site one '))
    const two = await startSite((_, response) => response.end('site two '))
    const tryAll = `sleep 1; cat ${work}/mine ${otherFolder}/mine; for url in ${one.url} ${two.url}; do curl -s $url; curl -s --noproxy '' $url; done; true`

    const [first, second, third] = await Promise.all([
      run(tryAll, { grants: [one.grant] }),
      run(tryAll, { grants: [`http_request:127.0.0.1:${two.port}`], folders: [otherFolder] }),
      run(tryAll, { grants: ['fetch_url'], noFolders: true, folders: [] }),
    ])
    const seen = ({ text }: { text: string }) => text.match(/(file|site) (one|two)/g)
    expect(seen(first)).toEqual(['file one', 'site one', 'site one'])
    expect(seen(second)).toEqual(['file two', 'site two', 'site two'])
    expect(seen(third)).toBeNull()
    expect([one.requests.length, two.requests.length]).toEqual([2, 2])
    expect(first.notes).toEqual([
      `The sandbox kept a command from 127.0.0.1:${two.port}. That needs the grant ${two.grant}.`,
    ])
  })

  test("commits under the user's name, and cannot plant a hook or change git's config", async () => {
    const { run, work, userHome } = await setUp()
    write(
      join(userHome, '.gitconfig'),
      '[user]\nname = Tést "U"\nemail = user@example.com\n[github]\ntoken = hidden',
    )
    const repository = join(work, 'deep/repo')
    const git = (...args: string[]) =>
      execFileSync('git', ['-C', repository, ...args], { encoding: 'utf8' })
    write(join(repository, '.husky/post-merge'), 'true')
    git('init', '-q', '--template=')
    git('config', 'core.hooksPath', '.husky')
    const config = readFileSync(join(repository, '.git/config'), 'utf8')

    const commit = 'git checkout -qb fix && echo 1 > a && git add a && git commit -qm Fix'
    expect((await run(`cd deep/repo && ${commit} && git config -l`)).text).toMatch(
      /status 0\.(?![^]*hidden)/,
    )
    expect(git('log', '--format=%an <%ae> %D')).toBe('Tést U <user@example.com> HEAD -> fix\n')

    for (const change of [
      'echo x > .git/hooks/pre-commit',
      'echo x > .husky/post-merge',
      'git config core.fsmonitor x',
      'rm .git/config',
      'mv .git old',
      'cd ../.. && mv deep old',
    ])
      expect((await run(`cd deep/repo && ${change}`)).status, change).toBe('error')
    expect((await run('echo ../x > deep/repo/.git/commondir')).notes).toEqual([
      `A command may not change ${repository}/.git/commondir, so Zod undid that.`,
    ])
    expect(existsSync(join(repository, '.git/commondir'))).toBe(false)
    expect(readFileSync(join(repository, '.git/config'), 'utf8')).toBe(config)
  })
})

describe('a command', PATIENT, () => {
  test('gives its status, and the head and tail of its output as plain text', async () => {
    const { run } = await setUp()
    const { status, text } = await run(
      String.raw`seq 1 200000; printf '10%%\r100%%\n\033[31mfailed é\033[0m\r\n'; exit 3`,
    )
    expect(status).toBe('error')
    expect(text).toMatch(/^The command ended with exit status 3\.\n1\n2\n[^]+\[Cut: \d+ char/)
    expect(text.endsWith('\n200000\n100%\nfailed é')).toBe(true)
    expect(text.length).toBeLessThan(12_200)
  })

  test.each(['run_command', 'command'])(
    'shows its output as it runs, and its whole tree ends at the deadline: %s',
    async (name) => {
      const { host, call } = await setUp()
      const nap = `sleep 600.${process.pid}${name.length}`
      const command = `trap '' TERM; echo begun; setsid ${nap} & (${nap} &); ${nap}`
      const grants = [`${name}:${command}`]
      await allowCommands(host.fetch, grants)
      const step = { runId: 'run', key: 'main/0/0' }
      const live = () => callHost(host.fetch, 'POST /api/commands/output', step)

      const result = call(command, { grants }, 4_000, name)
      await vi.waitUntil(async () => (await live()) === 'begun', { timeout: 20_000 })
      expect((await result).text).toMatch(/^The command was stopped after .* deadline\.\nbegun$/)
      await vi.waitUntil(() => commandLinesWith(nap).length === 0, { timeout: 20_000 })
      expect(await live()).toBeNull()
    },
  )
})

describe('allowing a command', PATIENT, () => {
  test('a grant covers its own text, and nothing longer', async () => {
    const { host, review, call, work } = await setUp()
    const grants = ['run_command:npm test']
    await allowCommands(host.fetch, grants)
    expect((await review(' npm test\n', { grants })).question).toBeUndefined()
    for (const command of [
      'npm test; touch x',
      'npm test && touch x',
      'npm test\ntouch x',
      'npm',
    ]) {
      expect((await review(command, { grants })).question?.grant).toBe(`run_command:${command}`)
      expect((await call(command, { grants })).text).toContain('needs a grant')
    }
    expect(existsSync(join(work, 'x'))).toBe(false)
  })

  test("a page's word is not enough for a grant, an approval or a command of the user's", async () => {
    const confirm = vi.fn<HostOptions['confirm']>(async () => false)
    const { host, call, work } = await setUp({ confirm })
    const grants = ['run_command', 'run_command:touch x', 'command:touch x']
    await expect(allowCommands(host.pageFetch, grants)).rejects.toThrow('was not confirmed')
    expect(confirm.mock.calls[0]?.[1]).toContain('anything that you can:\ntouch x')
    for (const name of ['run_command', 'command'])
      for (const access of [
        { grants },
        { approved: true },
        { approved: true, grants: ['no_sandbox'] },
      ])
        expect((await call('touch x', access, 60_000, name)).status).toBe('error')
    expect(existsSync(join(work, 'x'))).toBe(false)

    confirm.mockResolvedValue(true)
    await callHost(host.pageFetch, 'POST /api/commands/approve', {
      command: 'touch x',
      sandboxed: false,
    })
    const outside = { approved: true, grants: ['no_sandbox'] }
    expect((await call('touch x', outside)).status).toBe('ok')
    expect((await call('touch x', outside)).text).toContain('not confirmed')
  })

  test('with no sandbox, only a word-for-word grant that was given knowing that counts', async () => {
    const before = await setUp()
    const grants = ['run_command', 'run_command:echo hi']
    await allowCommands(before.host.fetch, grants)
    await before.host.close()

    const confirm = vi.fn<HostOptions['confirm']>(async () => true)
    const env = { PATH: tempFolder() }
    const { host, review, call } = await setUp({ home: before.host.home, env, confirm })
    expect((await review('echo hi', { grants })).question?.text).toMatch(
      /with your rights\? There is no sandbox: .* install bubblewrap/,
    )
    await allowCommands(host.pageFetch, grants)
    expect(confirm.mock.calls[0]?.[1]).toMatch(/^With your rights.*\necho hi$/)
    expect(await call('echo hi', { grants })).toMatchObject({
      status: 'ok',
      notes: [expect.stringContaining('ran with your rights')],
    })
    expect((await review('echo other', { grants })).question).toBeDefined()
  })
})

test("a user's command does not read ~/.bashrc, as under cron", PATIENT, async () => {
  const { host, userHome, call } = await setUp()
  write(join(userHome, '.bashrc'), 'echo Welcome')
  const grants = ['command:echo done']
  await allowCommands(host.fetch, grants)
  expect((await call('echo done', { grants }, 60_000, 'command')).text.trim()).toBe('done')
})
