import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { search } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { memory, message, put } from '../store/rows'
import { tempFolder } from '../support/folder'
import { command, hold, idsIn } from './profile'

test('daemons share a profile, and keep an app out until the last one stops', async () => {
  const home = tempFolder()
  const { hasRunner } = await command(home)
  expect(await hasRunner()).toBe(false)
  const [one, two] = [await hold(home, 'daemon'), await hold(home, 'daemon')]
  await one.close()
  expect(await hasRunner()).toBe(true)
  await expect(hold(home, 'app')).rejects.toThrow('`zod daemon` is running')
  await two.close()
  await hold(home, 'app')
})

test('an app keeps out another app, and a daemon even with --take-over', async () => {
  const home = tempFolder()
  await hold(home, 'app')
  await expect(hold(home, 'app')).rejects.toThrow('already open')
  await expect(hold(home, 'daemon', true)).rejects.toThrow('already open')
})

test.each(['short', 'a long name '.repeat(12).trim()])(
  'a command reaches the running app through a private socket, in a folder called %s',
  async (name) => {
    const home = join(tempFolder(), name)
    const host = await hold(home, 'app')
    const { via, store, hostFetch, hasRunner } = await command(home)
    expect([via, await hasRunner()]).toEqual(['app', false])
    await put(store, 'messages', message('s', 1, 'through the socket'))
    expect(await search(hostFetch, { query: 'socket' })).toHaveLength(1)
    await expect(callHost(hostFetch, 'GET /api/nothing')).rejects.toThrow('no route')

    const appStore = (await command(tempFolder())).store
    host.attach(appStore)
    await put(store, 'memory', memory('for the app'))
    expect([await hasRunner(), await idsIn(appStore)]).toEqual([true, ['for the app']])

    if (process.platform !== 'win32') {
      const address = readFileSync(join(home, 'run/address'), 'utf8')
      expect(statSync(dirname(address)).mode & 0o777).toBe(0o700)
    }
    await host.close()
    await expect(idsIn(store)).rejects.toThrow('connection to the app was lost')
  },
)

test('the address that a crashed app left behind is passed over', async () => {
  const home = tempFolder()
  const host = await hold(home, 'app')
  const address = readFileSync(join(home, 'run/address'))
  await host.close()
  writeFileSync(join(home, 'run/address'), address)
  expect((await command(home)).via).toBe('sqlite')
})
