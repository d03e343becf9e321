import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { InputError } from '@core/util/errors'
import type { Store } from '@core/store/port'
import { connectStore, serveStore, type RpcChannel } from '@core/store/remote'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { tempFolder } from '../support/folder'
import { storeContract } from './contract'
import { memory, put } from './rows'

const channelOf = (port: MessagePort): RpcChannel => ({
  post: (message) => port.postMessage(message),
  on: (listener) => (port.onmessage = ({ data }) => listener(data)),
})

function remote(store: Store) {
  const { port1, port2 } = new MessageChannel()
  onTestFinished(() => port1.close())
  serveStore(store, channelOf(port1))
  return connectStore(channelOf(port2))
}

function sqlite() {
  const db = openDatabase(join(tempFolder(), 'zod.sqlite'))
  onTestFinished(() => void db.close())
  return { db, store: createSqliteStore(db) }
}

describe('the store contract', () => {
  storeContract(async () => {
    const { store } = sqlite()
    return [remote(store), remote(store)]
  })
})

test('a refusal arrives as the message that it was', async () => {
  const { db, store } = sqlite()
  db.pragma('max_page_count = 1')
  const refusal = put(remote(store), 'memory', memory('a', 'x'.repeat(100_000)))
  await expect(refusal).rejects.toThrow(InputError)
  await expect(refusal).rejects.toThrow('The disk is full')
})

test('closing rejects the calls under way and those that follow', async () => {
  const store = remote(sqlite().store)
  await store.get('memory', 'a')
  const underWay = store.get('memory', 'a')
  store.close()
  await expect(underWay).rejects.toThrow('connection to the app was lost')
  await expect(store.get('memory', 'a')).rejects.toThrow('connection to the app was lost')
})
