import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { createHostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import { effectiveAccess } from '@core/policy/access'
import type { Run } from '@core/schema'
import { runNow } from '@core/actions/runs'
import { readRun } from '@core/runs/report'
import { createScheduler } from '@core/runner/scheduler'
import { sendChat } from '@core/actions/chat'
import { planImport } from '@core/transfer/import'
import { planStarter, STARTERS } from '@core/transfer/starters'
import { startProvider, type Script } from '../support/provider'
import { emptyProfile } from './profile'

/** With no script, the demo provider answers. The tools are real. */
async function withStarter(
  id: string,
  answer: (folder: string) => string = () => '',
  script?: Script,
) {
  const provider = script && (await startProvider(script))
  onTestFinished(() => provider?.close())
  const profile = await emptyProfile(provider?.env)
  const starter = STARTERS.find((each) => each.id === id)!
  const add = async () =>
    (await planStarter(profile, starter, answer(profile.folder))).apply({ withAccess: true })
  await add()
  const scheduler = createScheduler({
    ...profile,
    models: createModels(profile),
    hostTools: createHostTools(profile.hostFetch),
    runner: 'command',
    isPreferred: () => true,
    onError: (error) => expect.unreachable(String(error)),
  })
  async function finish({ id }: Run) {
    await scheduler.start(id)
    const { run, report } = (await readRun(profile.store, id))!
    return { ...report, reply: run.reply }
  }
  const runTask = async () => finish(await runNow(profile, (await profile.rows('tasks'))[0]!.id))
  return { ...profile, add, finish, runTask }
}

async function page(content: unknown) {
  const server = await startProvider(undefined, { '/page': content })
  onTestFinished(server.close)
  return server.baseUrl.replace('/v1', '/page')
}

const went = (text: string) => ({ status: 'done', flags: [], reply: expect.stringContaining(text) })

test('each example can be imported as it stands', async () => {
  const profile = await emptyProfile()
  for (const { file, name } of STARTERS) {
    expect((await planImport(profile, file)).items[0]!.name).toBe(name)
  }
})

test('the morning brief reads its feeds unasked, and a second one gets its own name', async () => {
  const url = await page({ title: 'Heat pumps outsell boilers' })
  const { runTask, add, rows } = await withStarter('morning-brief', () => url)
  expect(await runTask()).toMatchObject(went('Heat pumps outsell boilers'))
  await add()
  const names = (await rows('tasks')).map(({ name }) => name)
  expect(names.sort()).toEqual(['Morning brief', 'Morning brief 2'])
})

test('the morning brief gets no calendar or mail unless one is named, and it exists', async () => {
  const profile = await withStarter('morning-brief', () => 'http://127.0.0.1:9/feed')
  const [[task], [harness]] = [await profile.rows('tasks'), await profile.rows('harnesses')]
  expect(harness!.steps.map(({ name }) => name)).toEqual(['read', 'write'])
  expect(effectiveAccess(task!, harness).filter(({ source }) => source === 'harness')).toEqual([])
  const adding = planStarter(profile, STARTERS[0]!, 'http://127.0.0.1:9/', { mail: 'work' })
  await expect(adding).rejects.toThrow('No mail account is called "work"')
})

test('the invoice starter may change its folder, and reach no site', async () => {
  const { rows } = await withStarter('file-invoice', (folder) => {
    mkdirSync(join(folder, 'inbox'))
    return join(folder, 'inbox')
  })
  const [[task], [harness]] = [await rows('tasks'), await rows('harnesses')]
  expect(effectiveAccess(task!, harness).map(({ id }) => id)).toEqual([
    'move_file',
    'append_row',
    expect.stringMatching(/^folder:.*inbox$/),
  ])
})

const reporter: Script = ({ prompt, toolNames, toolResults }) =>
  toolNames.includes('fetch_url') && toolResults.length === 0
    ? { toolCalls: [{ name: 'fetch_url', arguments: { url: /http\S+/.exec(prompt)![0] } }] }
    : (toolResults[0] ?? prompt)

test.each([
  ['a model', reporter],
  ['the demo', undefined],
])('%s reports on each page of a list unasked, though one is gone', async (_, script) => {
  const [tea, rice] = [await page({ tea: '4 euros' }), await page({ rice: '2 euros' })]
  const { runTask } = await withStarter('list-report', () => `${tea}, ${tea}/gone ${rice}`, script)
  const { status, reply } = await runTask()
  expect([status, reply]).toEqual(['done', expect.stringMatching(/4 euros.*2 euros/s)])
})

test('the page watcher is quiet until the page changes', async () => {
  const content = { price: '10 euros' }
  const url = await page(content)
  const { runTask } = await withStarter('page-watcher', () => url)
  expect(await runTask()).toMatchObject(went('10 euros'))
  expect(await runTask()).toMatchObject({ status: 'quiet' })
  content.price = '8 euros'
  expect(await runTask()).toMatchObject(went('8 euros'))
})

test("the nightly recap finds the day's chats", async () => {
  const profile = await withStarter('nightly-recap')
  await profile.finish(await sendChat(profile, { text: 'We settled on the blue kitchen' }))
  expect(await profile.runTask()).toMatchObject(went('blue kitchen'))
})

test('the folder digest names what is in its folder', async () => {
  const { runTask } = await withStarter('folder-digest', (folder) => {
    mkdirSync(join(folder, 'inbox'))
    writeFileSync(join(folder, 'inbox/invoice.txt'), 'Due in March')
    return join(folder, 'inbox')
  })
  expect(await runTask()).toMatchObject(went('invoice.txt'))
})

test('draft, critique, revise runs all of its steps', async () => {
  const profile = await withStarter('draft-critique-revise')
  const harnessId = (await profile.rows('harnesses'))[0]!.id
  const report = await profile.finish(await sendChat(profile, { text: 'A toast', harnessId }))
  expect(report.harness!.steps.map(({ status }) => status)).toEqual(Array(4).fill('done'))
})

test('a starter that lacks its answer says what it needs', async () => {
  await expect(withStarter('page-watcher')).rejects.toThrow('needs: page address')
})
