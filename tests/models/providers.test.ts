import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { callHost } from '@core/api/client'
import { parseBaseUrl } from '@core/llm/address'
import { offeredModels, removeProvider, saveProvider, updateModel } from '@core/llm/providers'
import { systemClock as clock } from '@core/util/clock'
import { readSettings, updateSettings } from '@core/store/settings'
import { createSecrets } from '@host/base/secrets'
import { tempFolder } from '../support/folder'
import { openModels, serve, withProvider } from './setup'

const KEY = 'sk-very-secret-key'
const acme = (baseUrl: string) => ({
  id: 'a',
  name: 'Acme',
  preset: 'custom',
  baseUrl,
  models: [{ id: 'm' }],
})
const cipher = {
  encrypt: async (text: string) => Buffer.from(text).reverse(),
  decrypt: async (bytes: Uint8Array) => Buffer.from(bytes).reverse().toString(),
}

test.each([
  [' https://api.example.com/v1/ \n', 'https://api.example.com/v1'],
  ['https://api.example.com/v1/chat/completions/', 'https://api.example.com/v1'],
  ['api.example.com/v1', 'https://api.example.com/v1'],
  ['localhost:11434/v1', 'http://localhost:11434/v1'],
])('the pasted address %j works', (pasted, meant) => expect(parseBaseUrl(pasted)).toBe(meant))

test.each([
  '',
  'file:///notes',
  'two words',
  'https://me:pw@example.com',
  'https://example.com?key=1',
])('the address %j is refused', (pasted) => expect(() => parseBaseUrl(pasted)).toThrow(/address/))

test("the model is the request's, then the default, the environment's, the first provider's, the demo", async () => {
  const [fromEnv, saved] = await Promise.all([serve(), serve()])
  const bare = await openModels()
  expect((await bare.call()).demo).toBe(true)
  await bare.addProvider({ baseUrl: saved.baseUrl })
  expect(await bare.call()).toMatchObject({ demo: false, model: { providerId: 'a', model: 'm' } })

  const env = { OPENAI_BASE_URL: `${fromEnv.baseUrl}/chat/completions ` }
  const { call, failure, store, addProvider } = await openModels({ env })
  await addProvider({ baseUrl: saved.baseUrl })
  expect((await call()).model).toEqual({ providerId: 'environment', model: 'test-model' })
  expect(fromEnv.requests[0]!.headers).not.toHaveProperty('authorization')
  await updateSettings(store, { defaultModel: { providerId: 'a', model: 'picked' } })
  expect((await call()).model.model).toBe('picked')
  expect((await call({ model: { providerId: '', model: 'x' } })).model).toEqual({
    providerId: 'a',
    model: 'x',
  })
  expect((await failure({ model: { providerId: 'gone', model: 'x' } })).message).toMatch(
    /no longer set up/,
  )
})

test("prices set for the environment's model count, and are no provider once it is unset", async () => {
  const home = tempFolder()
  const world = { ...(await openModels({ home, env: (await serve()).env })), clock }
  const prices = { inputPerMillion: 1e6, outputPerMillion: 2e6 }
  await updateModel(world, { id: 'test-model', prices })
  expect((await world.call()).usage.costUsd).toBe(20)
  expect((await (await openModels({ home })).call()).demo).toBe(true)
})

test('a key goes only to the origin it was saved for, and never comes back out', async () => {
  const other = await serve()
  const home = await serve((_, index) =>
    [
      'Hi',
      { status: 307, headers: { location: `${other.baseUrl}/chat/completions` } },
      { status: 401, error: `Wrong key ${KEY}` },
    ].at(index)!,
  )
  const world = { ...(await openModels()), clock }
  await saveProvider(world, { ...acme(home.baseUrl), key: ` Bearer ${KEY}\n` })
  await world.call()
  expect(home.requests[0]!.headers.authorization).toBe(`Bearer ${KEY}`)
  expect((await world.failure()).message).toMatch(/redirects elsewhere/)
  expect((await world.failure()).message).toMatch(/Wrong key …$/)

  await saveProvider(world, acme(other.baseUrl))
  expect((await world.failure()).message).toMatch(/was saved for .* Enter it again/)
  expect(other.requests).toEqual([])
  expect(JSON.stringify(await world.store.get('providers', 'a'))).not.toContain(KEY)

  await removeProvider(world, acme(other.baseUrl))
  expect(await callHost(world.hostFetch, 'GET /api/providers/key/:id', { id: 'a' })).toEqual({
    saved: false,
    storage: 'file',
  })
  expect((await readSettings(world.store)).defaultModel).toBeNull()
})

test('without the keyring, an encrypted key asks for OPENAI_API_KEY, which serves only its own origin', async () => {
  const [server, elsewhere] = await Promise.all([serve(), serve()])
  const home = tempFolder()
  await saveProvider(
    { ...(await openModels({ home, cipher })), clock },
    { ...acme(server.baseUrl), key: KEY },
  )

  const locked = await openModels({ home, env: elsewhere.env })
  expect((await locked.failure()).message).toContain(
    `Set OPENAI_API_KEY, with OPENAI_BASE_URL=${server.baseUrl}`,
  )
  await (await openModels({ home, env: server.env })).call()
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer test-key'])
})

test('secrets written at once by several keepers all last, in files that only the user can read', async () => {
  const home = tempFolder()
  const names = Array.from({ length: 20 }, (_, n) => `../name/${n}`)
  await Promise.all(names.map((name) => createSecrets({ home, cipher }).set(name, KEY + name)))
  const reader = createSecrets({ home, cipher })
  expect(await Promise.all(names.map(reader.get))).toEqual(names.map((name) => KEY + name))
  for (const file of readdirSync(join(home, 'secrets')).map((name) =>
    join(home, 'secrets', name),
  )) {
    expect(readFileSync(file, 'utf8')).toMatch(/^{"encrypted":/)
    if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600)
  }
})

test('the model list has the sizes and prices that the server states, and only chat models', async () => {
  const data = [
    {
      id: 'models/big',
      context_length: 200_000,
      pricing: { prompt: '0.0000003', completion: '0.000015' },
    },
    { id: 'auto', pricing: { prompt: '-1', completion: '-1' } },
    { id: 'text-embedding-3' },
  ]
  const server = await serve(undefined, { '/v1/models': { data } })
  expect(await offeredModels({ ...(await openModels()), clock }, acme(server.baseUrl))).toEqual([
    { id: 'big', contextTokens: 200_000, prices: { inputPerMillion: 0.3, outputPerMillion: 15 } },
    { id: 'auto' },
  ])
})

test('looking for local servers finds Ollama with the context that it has loaded', async () => {
  const ollama = await serve(undefined, {
    '/api/ps': { models: [{ name: 'test-model', context_length: 32_768 }] },
  })
  const notStudio = await serve(undefined, { '/v1/models': null })
  const env = {
    OLLAMA_HOST: new URL(ollama.baseUrl).host,
    LM_STUDIO_HOST: new URL(notStudio.baseUrl).origin,
  }
  const { hostFetch } = await openModels({ env })
  expect(await callHost(hostFetch, 'POST /api/providers/local')).toEqual([
    {
      name: 'Ollama',
      preset: 'ollama',
      baseUrl: ollama.baseUrl,
      models: [{ id: 'test-model', contextTokens: 32_768 }],
    },
  ])
})

test('a default that names only a model is asked of the automatic provider', async () => {
  const { store, call } = await withProvider(() => 'Hello')
  await updateSettings(store, { defaultModel: { providerId: '', model: 'named' } })
  expect((await call()).model).toEqual({ providerId: 'a', model: 'named' })
  const own = { providerId: '', model: 'own' }
  expect((await call({ model: own })).model).toEqual({ providerId: 'a', model: 'own' })
})
