import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { harnessProblems } from '@core/harness/check'
import { deleteHarness, saveHarness } from '@core/harness/save'
import type { HarnessStep } from '@core/schema'
import { decide, retryRun } from '@core/actions/runs'
import { readRun } from '@core/runs/report'
import type { Script } from '../support/provider'
import { HOUR, SECOND, testWorld } from './world'

const agent = (name: string, prompt: string, more = {}): HarnessStep => ({
  kind: 'agent',
  name,
  prompt,
  ...more,
})
const firstLine = (text: string) => text.split('\n\n###')[0]!
const echo: Script = ({ prompt }) => `<${firstLine(prompt)}>`

async function withHarness(steps: HarnessStep[], script = echo, prompt = 'pumps') {
  const world = await testWorld(script)
  const harness = await saveHarness(world, { name: 'brief', description: '', steps })
  const task = await world.addTask({ name: 'Morning', prompt, harnessId: harness.id })
  const stages = async (runId: string) =>
    (await readRun(world.store, runId))!.report.harness!.steps.map(({ status }) => status)
  return { world, harness, task, stages }
}

test('independent steps run side by side, and inserted text is never expanded again', async () => {
  const arrived: (() => void)[] = []
  const { world, task } = await withHarness(
    [
      agent('news', 'N {{input}}'),
      agent('risks', 'R', { needs: [] }),
      agent('write', '{{steps.news}}+{{ steps.risks }}', { needs: ['news', 'risks'] }),
    ],
    async (request, index) => {
      // Neither of the first two is answered until both have been asked.
      if (index < 2)
        await new Promise<void>(
          (resolve) => arrived.push(resolve) === 2 && arrived.forEach((go) => go()),
        )
      return echo(request, index)
    },
    '{{now}} $&',
  )
  const run = await world.runNow(task.id)
  expect(run.reply).toBe('<<N {{now}} $&>+<R>>')
  expect((await world.messages(run.sessionId))[1]).toMatchObject({
    report: {
      harness: {
        name: 'brief',
        steps: Array(3).fill({ status: 'done', usage: { inputTokens: 10 } }),
      },
    },
  })
})

test('a crash in the last step repeats no earlier call, and keeps the version that it began with', async () => {
  const steps = [agent('a', 'A'), agent('b', 'B {{previous}}'), agent('c', 'C {{previous}}')]
  const { world, harness } = await withHarness(steps, (request, index) =>
    index === 2 ? { stall: true } : echo(request, index),
  )
  const doomed = await world.startRunner()
  await world.advance(HOUR)
  doomed.crash()
  await saveHarness(world, { ...harness, steps: [agent('z', 'Z')] })
  await world.startRunner()
  await world.advance(16 * SECOND)
  expect(await world.runs()).toMatchObject([{ status: 'done', reply: '<C <B <A>>>' }])
  expect(world.provider.requests.map(({ prompt }) => prompt[0])).toEqual(['A', 'B', 'C', 'C'])
})

test('a failed step stops the run, and a retry goes on from there', async () => {
  const steps = [agent('a', 'A'), agent('b', 'B'), agent('c', 'C {{lastRun}}')]
  const { world, task, stages } = await withHarness(steps, (request, index) =>
    index === 1 ? { status: 401 } : echo(request, index),
  )
  const failed = await world.runNow(task.id)
  expect(failed.error).toMatchObject({
    message: expect.stringContaining('Step "b" failed'),
    fix: 'providers',
  })
  expect(await stages(failed.id)).toEqual(['done', 'failed', 'pending'])
  expect(await world.finish(await retryRun(world, failed.id))).toMatchObject({
    status: 'done',
    flags: [],
  })
  expect(world.provider.requests.map(({ prompt }) => prompt[0])).toEqual(['A', 'B', 'B', 'C'])
  expect((await world.runNow(task.id)).reply).toMatch(/^<C <C ?>>$/)
})

test('tool steps, conditions and continue-on-error need no model', async () => {
  const sum = (name: string, expression: string, more = {}): HarnessStep => ({
    kind: 'tool',
    name,
    tool: 'calculator',
    arguments: { expression },
    ...more,
  })
  const { world, task, stages } = await withHarness(
    [
      sum('broken', '1 +', { onError: 'continue' }),
      sum('double', '{{input}} * 2'),
      sum('never', '0', { when: { step: 'double', test: 'lacks', text: '42' } }),
      sum('next', '{{previous}} + 1', {
        when: { step: 'broken', test: 'contains', text: 'ERROR' },
      }),
    ],
    echo,
    '21',
  )
  const run = await world.runNow(task.id)
  expect(run).toMatchObject({ status: 'done', reply: '43', flags: ['step-failed'] })
  expect([await stages(run.id), world.provider.requests]).toEqual([
    ['failed', 'done', 'skipped', 'done'],
    [],
  ])
})

test('an approval step waits, then hands on what it was given', async () => {
  const { world, harness, task, stages } = await withHarness([agent('draft', 'D')])
  const path = join(world.folder, 'out.txt')
  const steps: HarnessStep[] = [
    agent('draft', 'D'),
    { kind: 'approval', name: 'check', prompt: 'Send {{previous}}?' },
    {
      kind: 'tool',
      name: 'send',
      tool: 'write_file',
      arguments: { path, content: '{{previous}}' },
    },
  ]
  await saveHarness(world, { ...harness, steps })
  const atGate = await world.runNow(task.id)
  expect(atGate.waiting!.asks).toMatchObject([{ kind: 'step', text: 'Send <D>?' }])
  expect(await stages(atGate.id)).toEqual(['done', 'waiting', 'pending'])
  const atWrite = await world.finish(await decide(world, atGate.id, 'once'))
  await world.finish(await decide(world, atWrite.id, 'once'))
  expect(readFileSync(path, 'utf8')).toBe('<D>')
  expect((await decide(world, (await world.runNow(task.id)).id, 'reject')).status).toBe('cancelled')
})

test('a harness runs from chat, and cannot be deleted while a task uses it', async () => {
  const { world, harness } = await withHarness([agent('a', 'A {{input}}')])
  expect((await world.chat('tides', { harnessId: harness.id })).reply).toBe('<A tides>')
  await expect(deleteHarness(world, harness.id)).rejects.toThrow('"Morning"')
})

test.each([
  [[agent('a', 'x', { needs: ['b'] }), agent('b', 'x')], 0, 'a → b → a'],
  [[agent('a', 'x'), agent('b', 'x', { needs: ['c'] })], 1, 'no step has that name'],
  [[agent('a', '{{imput}}')], 0, '{{imput}} is unknown'],
  [[agent('a', 'x'), agent('b', '{{steps.a}}', { needs: [] })], 1, 'does not wait for'],
  [[agent('a', 'x'), agent('a', 'x', { needs: [] })], 1, 'Another step'],
])('a mistake is explained at its step (%#)', (steps, step, words) => {
  expect(harnessProblems({ name: 'h', steps })[0]).toEqual({
    step,
    message: expect.stringContaining(words),
  })
})
