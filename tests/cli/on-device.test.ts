import { join } from 'node:path'
import { expect, test, type TestContext } from 'vitest'
import { startHub } from '../support/hub'
import { writeTinyModel } from '../support/tiny-model'
import { openShell, until } from './shell'

const NAME = 'granite-4.0-350m'

async function setUp(context: TestContext) {
  const shell = await openShell(context)
  const hub = await startHub(writeTinyModel(join(shell.folder, 'tiny.gguf')))
  context.onTestFinished(hub.close)
  Object.assign(shell.profile.env, hub.env)
  return { ...shell, hub }
}

test('model get says the size and asks first, stops at Ctrl-C, and resumes', async (context) => {
  const { zod, start, json, hub } = await setUp(context)
  const asked = await zod('model', 'get')
  expect(asked.status).toBe(2)
  expect(asked.stderr).toMatch(/suits this computer[^]*is a download of [\d.]+ [MG]B.*--yes/)
  expect(hub.requests).toEqual([])

  hub.faults.stop = { at: 1_000_000, how: 'stall' }
  const getting = start('model', 'get', NAME, '--yes')
  await until(() => getting.output.stderr.includes('1 MB of 2.5 MB'))
  expect(await getting.stop('SIGINT')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('resumes the download'),
  })

  hub.faults.stop = undefined
  expect(await json('model', 'get', NAME, '--yes')).toMatchObject({ name: NAME, default: true })
  expect(hub.offsets).toEqual([0, 1_000_000])
  expect(await json('model', 'get', 'tiny.gguf')).toMatchObject({ name: 'tiny', default: false })

  await zod(
    'task',
    'add',
    '--name',
    'Digest',
    '--prompt',
    'Hi',
    '--every',
    '1h',
    '--model',
    NAME,
    '--provider',
    'This computer',
  )
  expect(await json('model', 'remove', NAME)).toEqual({
    name: NAME,
    freedBytes: hub.content.length,
    usedBy: ['Digest'],
  })
  expect(await json('model', 'list')).toMatchObject([{ id: 'tiny' }])
})

test('bad input to model get and remove exits with 2', async (context) => {
  const { zod, write } = await setUp(context)
  for (const [args, cause] of [
    [['get', 'nonesuch'], `one of ${NAME}`],
    [['get', write('notes.gguf', 'Hello')], 'is not a GGUF file'],
    [['remove', NAME], 'is not on this computer'],
    [['remove', 'nonesuch'], 'No model on this computer'],
  ] as const) {
    const { status, stderr } = await zod('model', ...args)
    expect([status, stderr]).toEqual([2, expect.stringContaining(cause)])
  }
})
