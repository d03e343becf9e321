import { cpSync, mkdirSync, readdirSync, realpathSync, statSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { runNow } from '@core/actions/runs'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { newDraft } from '@core/tasks/draft'
import { putTask } from '@core/tasks/save'
import manifest from '../../package.json'
import type { Profile } from '../e2e/support/profile'
import { tempFolder } from '../support/folder'
import { openShell, until } from './shell'

const hourly = { kind: 'every', everyMs: 3_600_000 } as const

async function queue(profile: Profile, name: string, prompt = name) {
  return runNow(profile, (await profile.addTask({ name, prompt, schedule: hourly })).id)
}

const finished = (profile: Profile, count: number) =>
  until(async () => {
    const runs = await profile.rows('runs')
    return runs.filter(({ finishedAt }) => finishedAt !== null).length === count && runs
  })

describe.concurrent('zod daemon', () => {
  test('killed at each step of a run, it repeats only the call in flight', async (context) => {
    // Seven runs, each held at another step, share one kill and one wait for the lease.
    const steps = ['model0', 'tool0', 'model1', 'tool1', 'model2', 'tool2', 'model3']
    const calls = Object.fromEntries(steps.map((step) => [step, [] as string[]]))
    const isHeld = (run: string, step: string) =>
      calls[run]!.push(step) === steps.indexOf(run) + 1 && step === run
    const { profile, serve, site } = await openShell(context, ({ prompt, toolResults }) => {
      const [run = '', url] = prompt.split(/\s/)
      const round = toolResults.length
      if (isHeld(run, `model${round}`)) return { stall: true }
      if (round === 3) return toolResults.map((result) => /page\d/.exec(result)).join(' ')
      return { toolCalls: [{ name: 'fetch_url', arguments: { url: `${url}/${run}/${round}` } }] }
    })
    const url = await site((request, response) => {
      const [, run, round] = request.url!.split('/')
      response.setHeader('content-type', 'text/plain')
      if (!isHeld(run!, `tool${round}`)) response.end(`page${round}`)
    })
    await updateSettings(profile.store, { maxActiveRuns: steps.length })
    for (const step of steps) await queue(profile, step, `${step} ${url}`)

    const first = await serve('daemon')
    await until(() => steps.every((step) => calls[step]!.includes(step)))
    await first.stop('SIGKILL')
    await serve('daemon')

    for (const run of await finished(profile, steps.length)) {
      expect(run).toMatchObject({ status: 'done', reply: 'page0 page1 page2', runner: 'daemon' })
      expect(calls[run.title]).toEqual(steps.toSpliced(steps.indexOf(run.title), 0, run.title))
    }
    const replies = (await profile.rows('messages')).filter(({ role }) => role === 'assistant')
    expect(replies).toHaveLength(steps.length)
  })

  test('killed at the sixth of ten items, it does not pay for the first five again', async (context) => {
    let isKilled = false
    const { profile, provider, serve, write, zod, json } = await openShell(
      context,
      ({ prompt }) => {
        if (prompt.startsWith('List')) return JSON.stringify({ products })
        const number = Number(/p(\d+)/.exec(prompt)![1])
        return number >= 6 && !isKilled ? { stall: true } : `About p${number}.`
      },
    )
    const products = Array.from({ length: 10 }, (_, index) => `p${index + 1}`)
    const file = `
harnesses:
  - name: prices
    steps:
      - name: list
        prompt: List
        output: { type: object, properties: { products: { type: array } } }
      - { name: each, for-each: '{{steps.list.products}}', prompt: 'Describe {{item}}' }
tasks: [{ name: Prices, harness: prices, prompt: All, every: 1d }]`
    await zod('import', write('prices.yaml', file), '--yes')
    const { id } = await runNow(profile, (await profile.rows('tasks'))[0]!.id)
    const calls = () => provider.requests.map(({ prompt }) => prompt.split('\n')[0])

    const first = await serve('daemon')
    // The eighth starts once the fifth is saved, as three run at a time.
    await until(() => calls().length === 9)
    await first.stop('SIGKILL')
    isKilled = true
    expect((await zod('run', id)).stdout).toContain('5 of 10')
    await serve('daemon')

    const [run] = await finished(profile, 1)
    expect(run!.reply).toBe(products.map((name) => `## ${name}\nAbout ${name}.`).join('\n\n'))
    expect(calls().slice(9).sort()).toEqual(
      products
        .slice(5)
        .map((name) => `Describe ${name}`)
        .sort(),
    )
    expect((await json('run', id)).steps[1].items).toMatchObject(
      products.map((label) => ({ label, status: 'done' })),
    )
  })

  test('two share a profile, and run each task once, three at a time', async (context) => {
    let [active, most] = [0, 0]
    const { profile, serve, provider } = await openShell(context, async () => {
      most = Math.max(most, ++active)
      await until(() => most >= 3)
      active--
      return 'Done.'
    })
    const daemons = await Promise.all([serve('daemon'), serve('daemon')])
    const names = Array.from({ length: 10 }, (_, index) => `task${index}`)
    const now = Date.now()
    const schedule = { kind: 'once', at: now + 1_000 } as const
    await transact(profile.store, async (tx) => {
      for (const prompt of names) await putTask(tx, newDraft({ prompt, schedule }), now)
    })

    expect(await finished(profile, 10)).toMatchObject(Array(10).fill({ status: 'done' }))
    const logs = await Promise.all(daemons.map((daemon) => daemon.stop('SIGTERM')))
    expect(provider.requests.map(({ prompt }) => prompt.split('\n')[0]).sort()).toEqual(names)
    expect(most).toBe(3)
    expect(logs.flatMap(({ stdout }) => stdout.match(/done "task\d"/g) ?? [])).toHaveLength(10)
  })

  test('SIGTERM hands a run back, and what follows it still runs', async (context) => {
    const { profile, serve, provider, zod } = await openShell(context, (_, index) =>
      index === 0 ? { stall: true } : `Answer ${index}.`,
    )
    const daemon = await serve('daemon')
    await queue(profile, 'first')
    const added = await zod('task', 'add', '--prompt', 'second', '--after', 'first')
    expect(added).toMatchObject({ status: 0, stderr: '' })
    await until(() => provider.requests.length === 1)

    expect(await daemon.stop('SIGTERM')).toMatchObject({ status: 0, stderr: '' })
    expect(await profile.rows('leases')).toEqual([])
    expect(await profile.rows('runs')).toMatchObject([{ status: 'queued', crashes: 0 }])
    await serve('daemon')
    await finished(profile, 2)
    expect(provider.requests[2]!.prompt).toMatch(/^second[^]*Answer 1\./)
  })

  test('while nothing is due it writes nothing', async (context) => {
    const { profile, serve } = await openShell(context)
    await profile.addTask({ prompt: 'Later', schedule: hourly })
    await serve('daemon')
    const stamps = () =>
      readdirSync(profile.home)
        .filter((name) => /sqlite(-wal)?$/.test(name))
        .map((name) => statSync(join(profile.home, name)).mtimeMs)
    const before = stamps()
    await new Promise((resolve) => setTimeout(resolve, 3_000))
    expect(stamps()).toEqual(before)
    expect(before).toHaveLength(2)
  })

  test('the packaged files work elsewhere, with only their declared dependencies', async (context) => {
    const root = tempFolder(context.onTestFinished)
    for (const file of ['package.json', ...manifest.files]) {
      cpSync(file, join(root, file), { recursive: true })
    }
    for (const name of Object.keys(manifest.dependencies)) {
      const link = join(root, 'node_modules', name)
      mkdirSync(dirname(link), { recursive: true })
      symlinkSync(realpathSync(join('node_modules', name)), link, 'junction')
    }
    const { json, serve } = await openShell(context, undefined, join(root, manifest.bin.zod))

    await json('task', 'add', '--prompt', 'What is 17 * 23?', '--every', '1s')
    const daemon = await serve('daemon')
    await until(() => daemon.output.stdout.includes('391'))
    await daemon.stop('SIGTERM')
    const web = await serve('web', '--port', '0', '--no-open')
    const url = new URL(/http:\S+/.exec(web.output.stdout)![0])
    const entry = await fetch(url, { redirect: 'manual' })
    const cookie = entry.headers
      .getSetCookie()
      .map((line) => line.split(';')[0])
      .join('; ')
    expect(await (await fetch(url.origin, { headers: { cookie } })).text()).toContain('<title>Zod')
  })
})
