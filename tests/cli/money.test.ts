import { expect, test } from 'vitest'
import { openShell } from './shell'

const TASK = ['task', 'add', '--name', 'job', '--prompt', 'Report.', '--every', '1h']

test('a dollar cap with no price warns, is flagged when passed, and holds in the next process', async (context) => {
  const usage = { inputTokens: 1_500, outputTokens: 50, costUsd: 0.5 }
  const { zod, json, provider } = await openShell(context, () => ({ text: 'Done.', usage }))
  expect(await zod(...TASK, '--max-cost', '1-2')).toMatchObject({ status: 2 })
  expect((await zod(...TASK, '--max-cost', '0,01')).stderr).toContain('no price for test-model')
  expect((await zod('task', 'run', 'job')).stderr).toContain('was passed: $0.50 of $0.01 used')
  expect(await json('task', 'run', 'job')).toMatchObject({ status: 'failed' })
  expect(provider.requests).toHaveLength(1)
  expect((await zod('model', 'list')).stdout).toContain('(learned)')
})

test('timers are listed and cancelled', async (context) => {
  const { zod, json } = await openShell(context)
  await zod('ask', 'Remind me every 2 hours to stretch')
  const [timer] = await json('timers')
  expect(timer).toMatchObject({ message: 'stretch', everyMs: 7_200_000, taskId: null })
  expect((await zod('timers')).stdout).toMatch(/2 hours +stretch/)
  expect((await zod('timers', 'cancel', timer.id)).stdout).toContain('Cancelled "stretch"')
  expect(await zod('timers', 'cancel', timer.id)).toMatchObject({ status: 2 })
  expect(await json('timers')).toEqual([])
})
