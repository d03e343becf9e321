import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { addModelFile, changeOnDevice, isInProgress, listOnDevice } from '@core/llm/on-device'
import { readSettings } from '@core/store/settings'
import { read, transact } from '@core/store/transact'
import { recommendedName } from '@host/on-device/catalog'
import { tempFolder } from '../support/folder'
import { startHub } from '../support/hub'
import { writeTinyModel } from '../support/tiny-model'
import { openModels } from './setup'

const NAME = 'granite-4.0-350m'
const until = <T>(check: () => Promise<T>) => vi.waitUntil(check, { timeout: 50_000 })

async function setUp(env: NodeJS.ProcessEnv = {}) {
  const [home, files] = [tempFolder(), tempFolder()]
  const tiny = writeTinyModel(join(files, 'My tiny.gguf'))
  const hub = await startHub(tiny)
  onTestFinished(hub.close)
  const world = await openModels({ home, env: { ...hub.env, ...env } })
  const change = changeOnDevice.bind(null, world.hostFetch)
  const status = async (name = NAME) =>
    (await listOnDevice(world)).find((model) => model.name === name)
  async function get(name = NAME) {
    await change('get', name)
    await until(async () => !isInProgress((await status(name))!))
    return (await status(name))!
  }
  const add = addModelFile.bind(null, world.hostFetch)
  const folder = join(home, 'models', NAME)
  return { ...world, home, files, folder, tiny, hub, change, status, get, add }
}

test('the recommendation follows the memory', () => {
  const picks = [1, 4, 6, 8, 16, 32].map((gib) => recommendedName(gib * 2 ** 30))
  expect(picks).toEqual([NAME, NAME, 'qwen3-1.7b', 'qwen3-4b', 'qwen3-4b', 'gpt-oss-20b'])
})

test('a model is downloaded only when asked for, once, and becomes the default', async () => {
  const { hub, status, change, get, store, folder } = await setUp()
  expect(await status()).toMatchObject({ state: 'available', bytes: 378_138_016 })
  expect(hub.requests).toEqual([])

  const [, model] = await Promise.all([change('get', NAME), get()])
  expect(model.state).toBe('ready')
  expect(readFileSync(model.file!).equals(hub.content)).toBe(true)
  expect((await read(store, 'providers', 'on-device'))!.models).toEqual([
    { id: NAME, contextTokens: 8_192, prices: { inputPerMillion: 0, outputPerMillion: 0 } },
  ])
  expect((await readSettings(store)).defaultModel).toEqual({ providerId: 'on-device', model: NAME })
  await get()
  expect(hub.offsets).toEqual([0])

  await change('remove', NAME)
  expect(existsSync(folder)).toBe(false)
  expect(await read(store, 'providers', 'on-device')).toBeUndefined()
  expect((await readSettings(store)).defaultModel).toBeNull()
})

test("two models download at once, and the environment's provider stays the default", async () => {
  const { get, store } = await setUp({ OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' })
  await Promise.all([get(), get('qwen3-1.7b')])
  expect((await read(store, 'providers', 'on-device'))!.models).toHaveLength(2)
  expect((await readSettings(store)).defaultModel).toBeNull()
})

test.for([false, true])(
  'a cut download says so and resumes (range ignored: %s)',
  async (ignore) => {
    const { hub, get } = await setUp()
    hub.faults.stop = { at: 1_000_000, how: 'cut' }
    const cut = await get()
    expect(cut.error).toMatch(/^The download was cut off at .* of 2.5 MB .* it resumes there/)

    Object.assign(hub.faults, { stop: undefined, ignoreRange: ignore })
    const model = await get()
    expect(model).toMatchObject({ state: 'ready' })
    expect(model.error).toBeUndefined()
    expect(hub.offsets).toEqual([0, cut.receivedBytes])
  },
)

test('a cancelled download keeps its start, and a second process waits its turn', async () => {
  const { hub, change, status, get, home } = await setUp()
  hub.faults.stop = { at: 1_000_000, how: 'stall' }
  await change('get', NAME)
  await until(async () => (await status())!.receivedBytes === 1_000_000)
  const other = await openModels({ home, env: hub.env })
  for (const action of ['get', 'remove'] as const) {
    await expect(changeOnDevice(other.hostFetch, action, NAME)).rejects.toThrow('Another Zod')
  }

  await change('cancel', NAME)
  expect(await status()).toMatchObject({ state: 'partial', receivedBytes: 1_000_000 })
  hub.faults.stop = undefined
  expect((await get()).state).toBe('ready')
  expect(hub.offsets).toEqual([0, 1_000_000])
})

test('a download with the wrong checksum is deleted, and a file damaged later is replaced', async () => {
  const { hub, get, folder, store, failure } = await setUp()
  hub.faults.corrupt = true
  expect((await get()).error).toMatch(/is damaged: its checksum is wrong/)
  expect(readdirSync(folder)).toEqual([])
  expect(await read(store, 'providers', 'on-device')).toBeUndefined()

  hub.faults.corrupt = false
  const { file } = await get()
  truncateSync(file!, 100_000)
  expect((await failure()).message).toContain('is damaged')
  expect((await get()).state).toBe('ready')
  expect(readFileSync(file!).equals(hub.content)).toBe(true)
})

test('a disk that is too full is reported before the download', async () => {
  const { hub, get } = await setUp()
  hub.faults.claimedBytes = 1e15
  expect((await get()).error).toMatch(/^The disk is too full .* free\. Make room/)
  expect(hub.offsets).toEqual([])
})

test.runIf(process.platform === 'linux')('so is a disk that fills up meanwhile', async () => {
  const { hub, get, folder } = await setUp()
  mkdirSync(folder, { recursive: true })
  symlinkSync('/dev/full', join(folder, `${hub.sha256}.part`))
  expect((await get()).error).toMatch(/^The disk filled up .* Make room and try again/)
})

test('a hub that cannot be reached is named', async () => {
  const { hub, get } = await setUp()
  await hub.close()
  expect((await get()).error).toMatch(`Cannot reach ${hub.env.HF_ENDPOINT} (connect ECONNREFUSED`)
})

test('a file that cannot be used is refused with its reason', async () => {
  const { add, files, store, change } = await setUp()
  const at = (name: string) => join(files, `${name}.gguf`)
  writeFileSync(at('page'), '<html>')
  truncateSync(writeTinyModel(at('header')), 300)
  truncateSync(writeTinyModel(at('weights')), 1_000_000)
  writeTinyModel(at('huge'), { feedForward: 2 ** 29 })

  await expect(add(at('none'))).rejects.toThrow('There is no file at')
  await expect(add(at('page'))).rejects.toThrow('is not a GGUF file')
  await expect(add(at('header'))).rejects.toThrow('is damaged')
  await expect(add(at('weights'))).rejects.toThrow(/is damaged.*it has 1 MB of 2.5 MB/)
  await expect(add(at('huge'))).rejects.toThrow(
    /needs about .* GB of memory, and this computer has/,
  )
  await expect(change('remove', '..')).rejects.toThrow('not the name of a model')
  expect(await read(store, 'providers', 'on-device')).toBeUndefined()
})

test("a user's file that was moved says where it was, and is never deleted", async () => {
  const { add, tiny, files, status, failure, change } = await setUp()
  expect(await add(tiny)).toEqual({ name: 'My-tiny' })
  mkdirSync(join(files, 'new'))
  const moved = join(files, 'new', 'My tiny.gguf')
  renameSync(tiny, moved)
  expect((await status('My-tiny'))!.state).toBe('missing')
  expect((await failure()).message).toContain(`is no longer at ${tiny}. Add it again`)

  await add(moved)
  expect(await status('My-tiny')).toMatchObject({ state: 'ready', file: moved })
  await change('remove', 'My-tiny')
  expect(await status('My-tiny')).toBeUndefined()
  expect(existsSync(moved)).toBe(true)
})

test('a provider that came from another computer says how to get its model', async () => {
  const [there, here] = [await setUp(), await setUp()]
  await there.get()
  const row = (await read(there.store, 'providers', 'on-device'))!
  await transact(here.store, (tx) => tx.put('providers', row))

  expect((await here.status())!.state).toBe('missing')
  const { kind, message } = await here.failure()
  expect([kind, message]).toEqual(['fatal', expect.stringContaining(`zod model get ${NAME}`)])
  expect(here.hub.requests).toEqual([])
})
