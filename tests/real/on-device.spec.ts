import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import { updateSettings } from '@core/store/settings'
import { sandboxArgs } from '../../scripts/machine.js'
import { soon } from '../e2e/support/desktop'
import { expect, test } from '../e2e/support/fixtures'
import { buildPackage } from '../e2e/support/package'
import { freePort } from '../e2e/support/web'
import { startHub } from '../support/hub'
import { isRunning, utilityProcessesOf } from '../support/processes'
import { realModel } from './support/model'

const hasLoadedLlama = (pid: number) =>
  readFileSync(`/proc/${pid}/maps`, 'utf8').includes('libllama')

test.use({ demo: true })
test.skip(process.platform !== 'linux', 'it builds the Linux package')

test('the packaged app gets a model, and runs a task on it with its window closed', async ({
  profile,
}) => {
  const hub = await startHub(await realModel())
  const program = await buildPackage(join(profile.home, 'My Apps'))
  const port = await freePort()
  const app = spawn(program, [...sandboxArgs, `--remote-debugging-port=${port}`], {
    env: { ...profile.env, ...hub.env },
    stdio: 'ignore',
  })
  try {
    await expect.poll(profile.hasRunner).toBe(true)
    const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`)
    const pages = browser.contexts()[0]!.pages()
    const page = pages.find((one) => one.url().split('#')[0] === 'app://zod/')!
    expect(utilityProcessesOf(app.pid!)).toEqual([])

    await page.getByRole('button', { name: 'Settings' }).click()
    await page.getByText('Models', { exact: true }).click()
    const row = page.getByRole('group', { name: 'Granite 4.0 350M' })
    await updateSettings(profile.store, { alwaysOn: true })
    hub.faults.stop = { at: 100e6, how: 'cut' }
    await row.getByRole('button', { name: 'Download' }).click()
    await expect(row.getByRole('alert')).toContainText('The download was cut off')
    hub.faults.stop = undefined
    await row.getByRole('button', { name: 'Resume' }).click()
    await expect(row.getByRole('button', { name: 'Cancel' })).toBeVisible()
    await page.close()
    await expect.poll(() => profile.rows('providers')).toHaveLength(1)
    expect(hub.offsets[1]).toBeGreaterThan(0)

    const prompt = 'Use the calculator: what is 1234 * 5678?'
    await profile.addTask({ prompt, tools: ['calculator'], schedule: soon(2_000) })
    await expect.poll(async () => (await profile.rows('runs'))[0]?.finishedAt).toBeTruthy()
    const [run] = await profile.rows('runs')
    expect(run).toMatchObject({
      status: 'done',
      runner: 'main',
      reply: expect.stringMatching(/7,?006,?652/),
    })
    expect(run!.usage.estimated).toBeFalsy()
    expect(run!.usage.outputTokens).toBeGreaterThan(10)
    const { toolCalls } = JSON.parse(await profile.zod('run', run!.id, '--json'))
    expect(toolCalls).toMatchObject([{ name: 'calculator', result: '7006652' }])

    // The calculator has a process too.
    const children = utilityProcessesOf(app.pid!)
    expect(children.filter(hasLoadedLlama)).toHaveLength(1)
    app.kill('SIGKILL')
    await expect.poll(() => children.filter(isRunning)).toEqual([])
  } finally {
    if (app.kill('SIGKILL')) await once(app, 'exit')
    await hub.close()
  }
})
