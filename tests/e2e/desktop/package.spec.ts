import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import { sandboxArgs } from '../../../scripts/machine.js'
import { lacks, soon } from '../support/desktop'
import { expect, test } from '../support/fixtures'
import { buildPackage } from '../support/package'
import { freePort } from '../support/web'

test.skip(...lacks('gio'))

test('the Linux package, in a folder with a space, launches at login and runs a task', async ({
  profile,
  provider,
  serve,
}) => {
  test.setTimeout(300_000)
  // A scan needs both of the WebAssembly files that the package carries.
  const { origin } = await serve((_, response) =>
    response.end(readFileSync('tests/readers/samples/part-scan.pdf')),
  )
  const toolCalls = [
    { name: 'calculator', arguments: { expression: '6 * 7' } },
    { name: 'fetch_url', arguments: { url: origin } },
  ]
  provider.answer(({ messages }) => {
    const result = messages.find(({ role }) => role === 'tool')
    return result ? `It is ${result.content}.` : { toolCalls }
  })
  const program = await buildPackage(join(profile.home, 'My Apps'))
  const env = { ...profile.env, XDG_CONFIG_HOME: join(profile.home, 'config') }
  const entry = join(env.XDG_CONFIG_HOME, 'autostart/zod.desktop')

  // The fuses shut out Playwright's launcher, so it joins the window as it would a browser.
  const port = await freePort()
  const args = [...sandboxArgs, `--remote-debugging-port=${port}`]
  const first = spawn(program, args, {
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    stdio: 'ignore',
  })
  try {
    await expect.poll(profile.hasRunner).toBe(true)
    const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`)
    const find = () =>
      browser
        .contexts()[0]!
        .pages()
        .find((one) => one.url().split('#')[0] === 'app://zod/')
    await expect.poll(find).toBeDefined()
    const page = find()!
    await page.getByRole('button', { name: 'Settings' }).click()
    await page.getByText('Background', { exact: true }).click()
    await page.getByLabel('Launch at login').check()
    await expect.poll(() => existsSync(entry)).toBe(true)
  } finally {
    if (first.kill()) await once(first, 'exit')
  }

  // A login knows nothing of ZOD_HOME, so the entry has to.
  const login = spawn('gio', ['launch', entry], { env: { ...env, ZOD_HOME: '' }, stdio: 'ignore' })
  expect(await once(login, 'exit')).toEqual([0, null])
  try {
    await expect.poll(profile.hasRunner).toBe(true)
    await profile.addTask({ prompt: `Six times seven, and ${origin}`, schedule: soon(2_000) })
    await expect
      .poll(() => profile.rows('runs'))
      .toMatchObject([{ status: 'done', runner: 'main', reply: 'It is 42.' }])
    expect(
      JSON.stringify(provider.requests.at(-1)!.messages).match(/data:image\/jpeg/g),
    ).toHaveLength(2)
  } finally {
    const lock = readlinkSync(join(profile.home, 'electron/SingletonLock'))
    const pid = Number(lock.split('-').at(-1))
    process.kill(pid)
    await expect.poll(() => profile.hasRunner().catch(() => true)).toBe(false)
    // It writes to the profile until it has gone.
    await expect.poll(() => existsSync(`/proc/${pid}/exe`)).toBe(false)
  }
})
