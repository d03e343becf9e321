// The recipes of docs/recipes.md, with the files of examples/. Others are run by nightly.test.ts and
// by tests/events/starters.test.ts.
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { describe, test, type TestContext } from 'vitest'
import { call } from '../core/world'
import type { Script } from '../support/provider'
import { startTelegram } from '../support/telegram'
import { openShell, until } from './shell'

async function openRecipe(context: TestContext, script: Script) {
  const shell = await openShell(context, script)
  async function give(input: string, ...args: string[]) {
    const command = shell.start(...args, '--json')
    command.input.end(input)
    return JSON.parse((await command.ended).stdout)
  }
  return {
    ...shell,
    give,
    /** Imports an example, with its site replaced by one on loopback. */
    load(name: string, site = '') {
      const text = readFileSync(`examples/${name}`, 'utf8')
      const local = site ? text.replace(/https:\/\/[\w.]+/g, site) : text
      return shell.json('import', shell.write(name, local), '--yes')
    },
    async pairPhone() {
      const telegram = await startTelegram()
      context.onTestFinished(telegram.close)
      const flags = ['--api-root', telegram.origin, '--default']
      const { pairingCode } = await give(telegram.token, 'channel', 'add', 'telegram', ...flags)
      await shell.serve('daemon')
      telegram.say(`/start ${pairingCode}`)
      await until(() => telegram.sent.length > 0)
      const find = (text: string) => until(() => telegram.sent.find((m) => m.text.includes(text)))
      return { ...telegram, find }
    },
  }
}

const fetchFirst = (prompt: string) => call('fetch_url', { url: /http\S+/.exec(prompt)![0] })

describe.concurrent('recipes', () => {
  test('a morning brief reaches the phone, and a reply is answered from what it read', async (context) => {
    const zod = await openRecipe(context, ({ prompt, toolResults, messages }) => {
      if (prompt.startsWith('Who')) return `It was ${/Acme/.exec(JSON.stringify(messages))}.`
      if (prompt.startsWith('Write a brief')) return /Heat pumps sell out/.exec(prompt)![0]
      return toolResults[0] ?? fetchFirst(prompt)
    })
    const item = '<title>Heat pumps sell out</title><description>Says Acme.</description>'
    const feed = await zod.site((_, response) =>
      response.end(
        `<rss version="2.0"><channel><title>News</title><item>${item}</item></channel></rss>`,
      ),
    )
    const phone = await zod.pairPhone()
    await zod.json('starter', 'add', 'morning-brief', feed)
    phone.say('/run Morning brief')
    const brief = await phone.find('Heat pumps sell out')
    // A reply finds its run once Zod has noted that the message was sent.
    await until(async () => (await zod.profile.rows('queues')).every(({ length }) => length === 0))
    phone.say('Who said so?', { reply_to_message: brief as never })
    context.expect((await phone.find('It was')).text).toContain('It was Acme.')
  })

  test('a price behind a key is reported once, and the model never sees the key', async (context) => {
    const zod = await openRecipe(context, ({ prompt }) => `Now ${/\+.*?(\d+)$/m.exec(prompt)![1]}.`)
    let price = 0
    const api = await zod.site(({ headers }, response) => {
      response.writeHead(headers.authorization === 'Bearer shop-key-1234' ? 200 : 401)
      response.end(JSON.stringify({ at: Date.now(), offers: [{ price }] }))
    })
    await zod.give('shop-key-1234', 'secret', 'set', 'SHOP', '--host', new URL(api).host)
    await zod.load('price-alert.yaml', api)
    const runs = []
    for (price of [120, 95, 90]) runs.push(await zod.json('task', 'run', 'Price alert'))
    context
      .expect(runs)
      .toMatchObject([{ status: 'quiet' }, { reply: 'Now 95.' }, { status: 'quiet' }])
    context.expect(zod.provider.requests).toHaveLength(1)
    context.expect(JSON.stringify(zod.provider.requests)).not.toContain('shop-key')
  })

  test('a report over a list stays under a dollar, and stops when it would not', async (context) => {
    const usage = { inputTokens: 4_000, outputTokens: 200 }
    const zod = await openRecipe(context, ({ prompt, toolNames, toolResults }) =>
      toolNames.includes('fetch_url') && toolResults.length === 0
        ? { ...fetchFirst(prompt), usage }
        : { text: toolResults[0] ?? prompt, usage },
    )
    const site = await zod.site(({ url }, response) => response.end(`Facts about ${url}.`))
    const pages = Array.from({ length: 20 }, (_, n) => `${site}/page-${n}`)
    await zod.json('model', 'set', 'test-model', '--price', '3/15')
    await zod.json('starter', 'add', 'list-report', pages.join(','))
    const report = await zod.json('task', 'run', 'Report over a list')
    context.expect(new Set(report.reply.match(/Facts about \/page-\d+/g)).size).toBe(20)
    context.expect(report.usage.costUsd).toBeCloseTo(41 * 0.015)

    await zod.json('model', 'set', 'test-model', '--price', '15/75')
    const dear = await zod.json('task', 'run', 'Report over a list')
    context
      .expect(dear)
      .toMatchObject({ status: 'failed', error: context.expect.stringContaining('budget') })
  })

  test('a home server deletes old downloads only after a press on the phone', async (context) => {
    const zod = await openRecipe(
      context,
      ({ prompt }) => `One file: ${/old film\.mkv/.exec(prompt)}`,
    )
    zod.profile.env.HOME = zod.folder
    const [old, recent] = ['old film.mkv', 'new.pdf'].map((name) =>
      join(zod.folder, 'Downloads', name),
    )
    mkdirSync(join(zod.folder, 'Downloads'))
    for (const file of [old!, recent!]) writeFileSync(file, '')
    utimesSync(old!, new Date('2020-01-01'), new Date('2020-01-01'))
    await zod.load('home-server.yaml')
    const phone = await zod.pairPhone()
    phone.say('/run Clear old downloads')
    const question = await phone.find('One file: old film.mkv')
    context.expect(existsSync(old!)).toBe(true)
    phone.press(question, 'Approve')
    await phone.find('removed')
    context.expect([old!, recent!].map(existsSync)).toEqual([false, true])
    context
      .expect(await zod.json('task', 'run', 'Clear old downloads'))
      .toMatchObject({ status: 'done' })
  })

  test("a crontab's job runs in Zod, and a skill reports on it", async (context) => {
    const zod = await openRecipe(context, ({ messages, prompt }) =>
      String(messages[0]!.content).includes('OK, WARNING or FAILED') &&
      /\d+%/.test(prompt.replace('85%', ''))
        ? 'OK'
        : 'No skill, or no output.',
    )
    await zod.json('skill', 'add', resolve('examples/skills/job-report'))
    await zod.json('import', resolve('examples/crontab.txt'), '--from', 'crontab', '--yes')
    await zod.load('job-report.yaml')
    await zod.json('task', 'enable', 'Disk check')
    await zod.serve('daemon')
    await zod.json('task', 'run', 'Disk check')
    const reply = await until(
      async () => (await zod.json('runs', '--task', 'Disk report'))[0]?.reply,
    )
    context.expect(reply).toBe('OK')
  })

  test('a run that fails its check is fixed, and the fix is tried on it first', async (context) => {
    const zod = await openRecipe(context, ({ prompt, toolResults }) => {
      if (toolResults.length === 0) return fetchFirst(prompt)
      return prompt.includes('Version:')
        ? `Version: ${/v\d+/.exec(toolResults[0]!)}`
        : 'Much is new.'
    })
    const site = await zod.site((_, response) => response.end('The latest is v26.'))
    await zod.load('release-note.yaml', site)
    const bad = await zod.json('task', 'run', 'Release note')
    context.expect(bad.flags).toEqual(['check-failed'])
    context.expect((await zod.zod('request', bad.id)).stdout).toContain('The latest is v26.')
    const fix = ['--prompt', `Read ${site}/en/about/previous-releases and start with "Version:"`]
    context
      .expect(await zod.json('task', 'compare', 'Release note', ...fix))
      .toMatchObject({ old: { passed: 0 }, new: { passed: 1 } })
    await zod.json('task', 'edit', 'Release note', ...fix)
    context
      .expect(await zod.json('task', 'run', 'Release note'))
      .toMatchObject({ reply: 'Version: v26', flags: [] })
  })
})
