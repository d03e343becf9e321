// Changes this machine: it installs the deb, and removes it again.
import { execFile, execFileSync, spawn } from 'node:child_process'
import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { chromium } from '@playwright/test'
import { expect, test } from '../support/fixtures'
import { buildPackage } from '../support/package'
import { freePort } from '../support/web'

const NOBODY = { uid: 65534, gid: 65534 }

test('the deb runs a task for an ordinary user, with its sandbox and its command, and leaves the profile', async ({
  profile,
  provider,
  serve,
}) => {
  let latest = 'v0.1.0'
  const requested: string[] = []
  const { origin } = await serve(({ url }, response) => {
    requested.push(url!)
    response.end(JSON.stringify({ tag_name: latest, html_url: 'https://example.com/release' }))
  })
  const output = join(profile.home, 'dist')
  // Compressing would take minutes.
  process.env.DPKG_DEB_COMPRESSOR_TYPE = 'none'
  await buildPackage(output, { extraMetadata: { updateUrl: `${origin}/latest`, version: '0.1.0' } })
  const deb = join(
    output,
    readdirSync(output).find((name) => name.endsWith('.deb'))!,
  )

  const HOME = join(profile.home, 'user')
  mkdirSync(HOME)
  for (const folder of [profile.home, HOME]) chownSync(folder, NOBODY.uid, NOBODY.gid)
  const asUser = { ...NOBODY, cwd: HOME, env: { ...provider.env, HOME, PATH: '/usr/bin:/bin' } }
  const zod = async (...args: string[]) =>
    JSON.parse((await promisify(execFile)('zod', [...args, '--json'], asUser)).stdout)
  const calculate = { toolCalls: [{ name: 'calculator', arguments: { expression: '6 * 7' } }] }
  provider.answer(({ toolResults }) => (toolResults[0] ? `It is ${toolResults[0]}.` : calculate))

  const home = join(HOME, '.local/share/zod')
  execFileSync('dpkg', ['--install', deb])
  try {
    expect((await zod('service', 'install', '--print')).unit).toMatch(
      /ExecStart="?\/opt\/Zod\/\S+\/node/,
    )
    expect(await zod('ask', 'Six times seven')).toMatchObject({ reply: 'It is 42.' })

    const port = await freePort()
    const app = spawn('xvfb-run', ['-a', 'zod-desktop', `--remote-debugging-port=${port}`], {
      ...asUser,
      stdio: 'ignore',
    })
    const lock = join(home, 'electron/SingletonLock')
    try {
      const connect = () => chromium.connectOverCDP(`http://127.0.0.1:${port}`)
      await expect(async () => (await connect()).close()).toPass()
      const browser = await connect()
      const find = () =>
        browser
          .contexts()[0]!
          .pages()
          .find((one) => /^app:\/\/zod\/(#|$)/.test(one.url()))
      await expect.poll(find).toBeDefined()
      const page = find()!
      await expect(page.getByRole('navigation', { name: 'Main' })).toContainText('Six times seven')
      await expect(() =>
        zod('task', 'add', '--name', 'sum', '--prompt', 'Again', '--at', 'in 3 seconds'),
      ).toPass()
      await expect
        .poll(() => zod('runs', '--task', 'sum'))
        .toMatchObject([{ status: 'done', reply: 'It is 42.' }])

      const session = await browser.newBrowserCDPSession()
      const { processInfo } = await session.send('SystemInfo.getProcessInfo')
      const renderer = processInfo.find(({ type }) => type === 'renderer')!
      const main = processInfo.find(({ type }) => type === 'browser')!
      const status = (id: number) => readFileSync(`/proc/${id}/status`, 'utf8')
      const depth = (id: number) => /NSpid:(.*)/.exec(status(id))![1]!.trim().split(/\s+/).length
      expect(status(renderer.id)).toMatch(/Seccomp:\s+2/)
      expect(depth(renderer.id)).toBeGreaterThan(depth(main.id))

      await page.getByRole('button', { name: 'Settings' }).click()
      await expect(page.getByText('/opt/Zod/resources/bin/zod')).toBeVisible()
      expect(requested).toEqual([])
      await page.getByRole('button', { name: 'Check for updates' }).click()
      await expect(page.getByText('This is the latest release.')).toBeVisible()
      latest = 'v0.10.0'
      await page.getByRole('button', { name: 'Check for updates' }).click()
      await expect(page.getByText('Version 0.10.0 is available.')).toBeVisible()
      expect(requested).toEqual(['/latest', '/latest'])
    } finally {
      if (app.exitCode === null) process.kill(Number(readlinkSync(lock).split('-').at(-1)))
      await expect.poll(() => app.exitCode).not.toBeNull()
    }
  } finally {
    execFileSync('dpkg', ['--purge', 'zod-app'])
  }

  expect(['/opt/Zod', '/usr/bin/zod', '/usr/bin/zod-desktop'].filter(existsSync)).toEqual([])
  profile.env.ZOD_HOME = home
  expect(JSON.parse(await profile.zod('runs', '--task', 'sum', '--json'))).toMatchObject([
    { reply: 'It is 42.' },
  ])
})
