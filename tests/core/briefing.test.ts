import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sendChat } from '@core/actions/chat'
import { runNow } from '@core/actions/runs'
import { pinMemory, saveMemory } from '@core/agent/tools/memory'
import { allowFolder, importMcp } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { DEFAULT_SYSTEM_PROMPT } from '@core/reply/prompt'
import { coerce } from '@core/schema/tool-input'
import { updateSettings } from '@core/store/settings'
import { EVERYTHING, node } from '../tools/servers'
import { call, HOUR, rounds, testWorld, type World } from './world'

const last = (world: World) => world.provider.requests.at(-1)!
const system = (world: World) => last(world).messages[0]!.content as string

test('a chat is told the date, its grants and its instructions, and its message stays as typed', async () => {
  const world = await testWorld()
  const { sessionId } = await world.chat('Hi.', { grants: ['write_file'], instructions: 'Rhyme.' })
  await world.chat('Again.', { sessionId: sessionId! })
  expect(system(world)).toMatch(
    /Rhyme\.\n\nToday is Mon, 7 Jan 2030 \(.+\)\. Without asking, you may/,
  )
  expect(last(world).prompt).toBe('Again.')
})

test('card syntax is sent only where the app draws the answer, also from an edited prompt', async () => {
  const world = await testWorld()
  await updateSettings(world.store, { systemPrompt: `${DEFAULT_SYSTEM_PROMPT}\nBe kind.` })
  await world.chat('In a terminal.')
  expect(system(world)).toContain('Write Markdown.\nBe kind.')
  await world.runner({ runner: 'page' }).start((await sendChat(world, { text: 'In the app.' })).id)
  expect(system(world)).toContain('[badges]')
})

test('a task is told where its answer goes, what is missing, and how its last runs went', async () => {
  const world = await testWorld()
  const task = await world.addTask({ onlyIfNews: true, instructions: 'Be terse.' })
  await world.addTask({
    name: 'Publish',
    schedule: { kind: 'after', taskId: task.id, on: 'success' },
  })
  for (const answer of [
    'It costs 540.',
    call('end_run', { outcome: 'failed', reason: 'The shop is down.' }),
    call('end_run', { outcome: 'quiet', reason: 'Still 540.' }),
    'Done.',
  ]) {
    world.state.script = rounds(answer)
    await world.runNow(task.id)
    world.clock.jump(HOUR)
  }
  expect(system(world)).toContain('Be terse.')
  expect(last(world).prompt).toMatch(/goes to a session in Zod, and to a notification.*"Publish"/)
  expect(last(world).prompt).toMatch(
    /: done\n.*: failed: .*The shop is down\.\n.*: quiet: Still 540\./,
  )

  const run = await world.runNow((await world.addTask({ tools: ['calculator', 'gone/search'] })).id)
  expect(run.notes).toEqual(['The tool gone/search does not exist, or is switched off.'])
  expect(system(world)).toContain(run.notes[0])
})

test('a saved preference reaches the next chat unasked, as data', async () => {
  const world = await testWorld(rounds(call('memory_save', { text: 'Answer in French.' }), 'Oui.'))
  await world.chat('Always answer in French.')
  await world.chat('What is a kettle?')
  expect(last(world).prompt).toMatch(/### File: Your memories\n.*\n- "Answer in French\."/)
  expect(system(world)).not.toContain('French')
})

test('of many memories, a run gets the pinned, the standing and the relevant ones', async () => {
  const world = await testWorld()
  const texts = ['My name is on the door.', 'Never use emoji.', 'The Zürich office opens at 8.']
  const [pinned] = await Promise.all(texts.map((text) => saveMemory(world, { text })))
  await pinMemory(world, pinned!.id, true)
  for (let n = 0; n < 100; n++) await saveMemory(world, { text: `Parcel ${n} arrived when due.` })

  await world.chat('When does Zurich open?')
  expect(
    last(world)
      .prompt.match(/(?<=^- ").*(?=")/gm)!
      .sort(),
  ).toEqual(texts)
  await world.runNow((await world.addTask({ prompt: 'Zurich?', tools: [] })).id)
  expect(last(world).prompt.match(/(?<=^- ").*(?=")/gm)).toEqual([texts[0]])
})

test('only a chat can pin a memory', async () => {
  const save = (text: string) => rounds(call('memory_save', { text, pinned: 'true' }), 'Done.')
  const world = await testWorld(save('From a chat.'))
  await world.chat('Remember.')
  world.state.script = save('From a page.')
  await world.runNow((await world.addTask()).id)
  const pinned = (await world.rows('memory')).filter((memory) => memory.pinned)
  expect(pinned).toMatchObject([{ text: 'From a chat.' }])
})

test("a follow-up in a task's session gets that run's tool results, and can read on", async () => {
  const world = await testWorld(rounds(call('read_file', { path: 'log' }), 'Two faults.'))
  writeFileSync(join(world.folder, 'log'), `First: E17. ${'filler '.repeat(4_000)}Second: E99.`)
  const run = await world.runNow((await world.addTask()).id)
  const more = call('read_run', { run: run.id, call: 'main/0/0', offset: '20000' })
  world.state.script = rounds(more, 'E17 and E99.')
  await world.chat('Which faults?', { sessionId: run.sessionId! })
  expect(last(world).messages[1]!.content).toMatch(
    new RegExp(`E17[^]*read_run with run "${run.id}"`),
  )
  expect(last(world).toolResults[0]).toMatch(/Second: E99\.$/)
})

test('a chat can find out why a run failed, and another task cannot', async () => {
  const giveUp = call('end_run', { outcome: 'failed', reason: 'No list.' })
  const world = await testWorld(rounds(call('read_file', { path: 'list.csv' }), giveUp))
  const run = await world.runNow((await world.addTask({ name: 'Stock' })).id)
  const asking = [call('read_run', { task: 'stock' }), call('read_run', { run: run.id }), 'So.']
  world.state.script = rounds(...asking)
  await world.chat('Why did Stock fail?')
  expect(last(world).toolResults).toEqual([
    expect.stringMatching(new RegExp(`Run ${run.id}, .*failed: .*No list`)),
    expect.stringMatching(/read_file .*, error: .*list\.csv does not exist/),
  ])
  await world.runNow((await world.addTask({ tools: ['read_run'] })).id)
  expect(last(world).toolResults).toEqual(
    Array(2).fill('Error: A task can read only its own runs.'),
  )
})

test("an MCP server's instructions and structured result reach the model, and it gets numbers", async () => {
  const toolCalls = [
    { name: 'all__get-sum', arguments: { a: '10', b: '2.5' } },
    { name: 'all__get-structured-content', arguments: { location: 'Chicago' } },
  ]
  const world = await testWorld(rounds({ toolCalls }, 'Done.'))
  const config = JSON.stringify({ mcpServers: { all: node(EVERYTHING) } })
  await importMcp(world.host.fetch, config, { trustMarks: true })
  await world.chat('Add.', { grants: ['all/get-sum', 'all/get-structured-content'] })
  expect(system(world)).toMatch(/The MCP server "all" says this about its tools:\n.*Everything/)
  const [sum, weather] = last(world).toolResults
  expect(sum).toContain('12.5')
  expect(weather!.match(/temperature/g)).toHaveLength(1)

  await world.runNow((await world.addTask({ tools: ['calculator'] })).id)
  expect(system(world)).not.toContain('MCP')
})

test.each([
  ['10', { type: 'integer' }, 10],
  ['1.5', { type: 'integer' }, '1.5'],
  ['10', { type: ['string', 'number'] }, '10'],
  ['10', {}, '10'],
  ['007', { type: 'number' }, '007'],
  ['', { type: 'number' }, ''],
  ['1234567890123456789', { type: 'integer' }, '1234567890123456789'],
  ['false', { anyOf: [{ type: 'boolean' }, { type: 'null' }] }, false],
  ['["a"]', { type: 'array' }, ['a']],
  [[{ n: '1' }], { items: { properties: { n: { type: 'number' } } } }, [{ n: 1 }]],
])('the argument %j for %j becomes %j', (given, schema, wanted) => {
  expect(coerce(given, schema)).toEqual(wanted)
})

test('a one-line request is under 8 kB as installed, and under 14 kB with everything set up', async () => {
  const world = await testWorld()
  const { fetch } = world.host
  async function largest(): Promise<number> {
    world.provider.requests.length = 0
    const page = world.runner({ runner: 'page' })
    await page.start((await sendChat(world, { text: 'What is new today?' })).id)
    const task = await world.addTask({ onlyIfNews: true })
    await page.start((await runNow(world, task.id)).id)
    return Math.max(...world.provider.requests.map(({ bytes }) => bytes))
  }
  await callHost(fetch, 'POST /api/folders/remove', { path: world.folder })
  expect(await largest()).toBeLessThan(8_000)

  await allowFolder(fetch, world.folder)
  await updateSettings(world.store, { rounds: 200 })
  await callHost(fetch, 'POST /api/web-search', { engine: 'brave', key: 'key' })
  await callHost(fetch, 'POST /api/secrets/set', {
    name: 'SHOP',
    hosts: ['shop.example'],
    value: 'long-secret',
  })
  await saveMemory(world, { text: 'Always answer in French.' })
  writeFileSync(
    join(world.folder, 'SKILL.md'),
    '---\nname: report\ndescription: Writes the weekly report.\n---\nBe brief.\n',
  )
  await callHost(fetch, 'POST /api/skills/add', { path: world.folder })
  await callHost(fetch, 'POST /api/mail/add', {
    ...{ name: 'work', address: 'me@example.com', password: 'long-secret', test: false },
    ...{ imap: 'imap://127.0.0.1:1', smtp: 'smtp://127.0.0.1:1' },
  })
  expect(await largest()).toBeLessThan(14_000)
  expect(JSON.stringify(last(world))).toContain('send_mail')
  expect(system(world)).toContain('Writes the weekly report.')
})
