import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hasWebhook } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { addChannel } from '@core/delivery/channels/manage'
import { setTaskEnabled } from '@core/tasks/save'
import { planImport } from '@core/transfer/import'
import { harnessToYaml } from '@core/transfer/task-file'
import { emptyProfile } from './profile'

const CLEAN = `tasks:
  - { name: a, prompt: Go, daily: "09:00", catch-up: skip }
  - { name: b, prompt: Go, weekly: "mon@09:30", only-if-news: true }
  - { name: "007", prompt: Go, every: 2h, max-tokens: 50000 }
`
const TYPED = `\uFEFFTasks:
- Name: a
  prompt: Go
  daily: 9:00
  catch_up: Skip
  model:
- name: b
  prompt: Go
  weekly: Monday 9.30am
  onlyIfNews: yes
- name: 007
  prompt: Go
  every: 2 hours
  max-tokens: 50,000
`.replaceAll('\n', '\r\n')
const AS_JSON = JSON.stringify(
  {
    tasks: [
      { name: 'a', prompt: 'Go', daily: '9am', 'catch-up': 'skip' },
      { name: 'b', prompt: 'Go', when: 'every Monday at 9:30', 'only-if-news': true },
      { name: '007', prompt: 'Go', every: '120m', 'max-tokens': 50_000 },
    ],
  },
  null,
  '\t',
)

async function tasksFrom(text: string) {
  const profile = await emptyProfile()
  await profile.load(text)
  return (await profile.rows('tasks'))
    .map(({ id, anchorAt, createdAt, updatedAt, ...task }) => task)
    .sort((a, b) => a.name.localeCompare(b.name))
}

test('a file as people type it, and JSON, give what a clean one gives', async () => {
  const clean = await tasksFrom(CLEAN)
  expect(clean).toMatchObject([
    { name: '007', schedule: { everyMs: 7_200_000 }, runBudget: { tokens: 50_000 } },
    { schedule: { kind: 'daily', time: '09:00' }, catchUp: 'skip' },
    { schedule: { days: [1], time: '09:30' }, onlyIfNews: true },
  ])
  expect(await tasksFrom(TYPED)).toEqual(clean)
  expect(await tasksFrom(AS_JSON)).toEqual(clean)
})

test('a Markdown fence around the whole file is skipped, and any other is named', async () => {
  const fenced = `\`\`\`yaml\n${CLEAN}\`\`\`\n`
  expect(await tasksFrom(fenced)).toEqual(await tasksFrom(CLEAN))
  await expect(tasksFrom(`Here you are:\n${fenced}`)).rejects.toThrow('Line 2 is a Markdown fence')
  const inPrompt = 'tasks:\n- every: 1h\n  prompt: |\n    ```\n    code\n    ```'
  expect(await tasksFrom(inPrompt)).toMatchObject([
    { prompt: expect.stringContaining('```\ncode\n```') },
  ])
})

test.each([
  ['{ name: bad, prompt: Go, daily: 25:00 }', 'task "bad": daily: "25:00" is not a time'],
  ['{ name: bad, prompt: Go, dayly: 9am }', 'task "bad": "dayly" is not a known key'],
  ['{ name: bad, every: 1h }', 'task "bad": The prompt is empty'],
  ['{ every: 1h }', 'task 4: "prompt" is missing'],
  ['{ name: A, prompt: Go, every: 1h }', 'task "A" is given twice'],
  ['{ name: bad, prompt: Go, every: 1h, harness: nope }', 'No harness is called "nope"'],
  ['{ name: bad, prompt: Go, after: bad }', 'task "bad": That makes a loop'],
  ['{ name: bad, prompt: Go, every: 1h, folder: /no/such }', 'task "bad": There is no folder'],
  ['{ name: bad, prompt: {{input}}, every: 1h }', 'needs quotes'],
  ['name: bad\n    cron: */5 * * * *', 'needs quotes'],
])('the entry %s imports nothing, and is named', async (entry, message) => {
  const profile = await emptyProfile()
  await expect(profile.load(`${CLEAN}  - ${entry}`)).rejects.toThrow(message)
  expect(await profile.rows('tasks')).toEqual([])
})

test('importing a name again updates that task, and leaves it off if it was off', async () => {
  const profile = await emptyProfile()
  await profile.load('tasks: [{ name: a, prompt: Old, every: 1h }]')
  const [{ id } = { id: '' }] = await profile.rows('tasks')
  await setTaskEnabled(profile, id, false)
  const plan = await profile.load(
    'tasks: [{ name: b, prompt: Next, after: A }, { name: A, prompt: New, daily: 9 }]',
  )
  expect(plan.items.map(({ update }) => update)).toEqual([false, true])
  expect((await profile.rows('tasks')).sort((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { id, prompt: 'New', enabled: false },
    { schedule: { kind: 'after', taskId: id } },
  ])
})

test('access is listed before anything changes, and is given only when accepted', async () => {
  const profile = await emptyProfile()
  const notes = join(profile.folder, 'notes')
  mkdirSync(notes)
  const access = {
    allow: ['write_file', 'fetch_url'],
    folder: notes,
    webhook: 'http://127.0.0.1/s3',
  }
  const text = JSON.stringify({ tasks: [{ name: 'a', prompt: 'Go', every: '1h', ...access }] })
  const state = async () => {
    const [task] = await profile.rows('tasks')
    const { allowed } = await callHost(profile.hostFetch, 'GET /api/folders')
    return [task?.grants, allowed, await hasWebhook(profile.hostFetch, task?.id ?? '')]
  }

  const allows = ['use write_file', 'fetch any public site', `read the files in ${notes}`]
  expect((await planImport(profile, text)).access).toEqual([
    { name: 'a', allows: [...allows, 'post its results to 127.0.0.1'] },
  ])
  expect(await state()).toEqual([undefined, [], false])
  await profile.load(text, false)
  expect(await state()).toEqual([[], [], false])
  await profile.load(text, true)
  expect(await state()).toEqual([access.allow, [notes], true])
})

test('a harness with every kind of step comes back the same from its YAML', async () => {
  const [first, second] = [await emptyProfile(), await emptyProfile()]
  await first.load(`harnesses:
  - name: h
    steps:
      - { name: read, tool: read_file, arguments: { path: "{{input}}", offset: 5 }, on-error: continue }
      - { name: gate, approval: "Go on?", when: { step: read, lacks: 404 } }
      - { name: write, prompt: "{{steps.read}}", needs: [read, gate], model: m, tools: [] }`)
  const [harness] = await first.rows('harnesses')
  expect(harness!.steps).toMatchObject([
    { kind: 'tool', arguments: { offset: 5 }, onError: 'continue' },
    { kind: 'approval', when: { step: 'read', test: 'lacks', text: '404' } },
    { kind: 'agent', model: { model: 'm' }, tools: [] },
  ])
  await second.load(harnessToYaml(harness!))
  expect((await second.rows('harnesses'))[0]!.steps).toEqual(harness!.steps)
})

test('a fault in a harness names it and the step', async () => {
  const { load } = await emptyProfile()
  await expect(
    load('harnesses: [{name: h, steps: [{name: s, prompt: "{{nope}}"}]}]'),
  ).rejects.toThrow('harness "h": Step "s": {{nope}} is unknown')
})

test('a task file over the limit is refused unread', async () => {
  const { load } = await emptyProfile()
  await expect(load('['.repeat(5_000_001))).rejects.toThrow('the limit for a task file is 5 MB')
})

test("the preview shows a task's rounds and instructions", async () => {
  const text = 'tasks: [{ prompt: Go, every: 1h, rounds: 12, instructions: Be brief. }]'
  expect((await planImport(await emptyProfile(), text)).items).toMatchObject([
    {
      summary: 'Every hour, up to 12 rounds, with instructions',
      prompt: 'Go\n\nInstructions: Be brief.',
    },
  ])
})

test.each([
  [true, ['team', 'default']],
  [false, ['default']],
])('a file sends to a channel only if that is agreed (%s)', async (agreed, send) => {
  const profile = await emptyProfile()
  const file = 'tasks: [{ name: a, prompt: Go, daily: 9am, send: [Team, default] }]'
  await expect(profile.load(file)).rejects.toThrow('No channel is called "team"')
  await addChannel(profile, { kind: 'slack', name: 'Team', input: { url: 'http://127.0.0.1/' } })
  const { access } = await profile.load(file, agreed)
  expect(access[0]!.allows).toContain('send its messages to the channel team')
  expect(await profile.rows('tasks')).toMatchObject([{ send }])
})
