import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { list, read } from '@core/store/transact'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { tempFolder } from '../support/folder'
import { bundle } from './bundle'
import { storeContract } from './contract'
import { memory, put } from './rows'

const newFile = () => join(tempFolder(), 'zod.sqlite')

function open(file: string) {
  const db = openDatabase(file)
  onTestFinished(() => void db.close())
  return { db, store: createSqliteStore(db) }
}

describe('the store contract', () => {
  storeContract(async () => {
    const file = newFile()
    return [open(file).store, open(file).store]
  })
})

test('commits are synced to a write-ahead log', () => {
  const file = newFile()
  open(file)
  const { db } = open(file)
  expect(db.pragma('journal_mode', { simple: true })).toBe('wal')
  expect(db.pragma('synchronous', { simple: true })).toBe(2)
})

test('opening, reading and a refused commit write nothing', async () => {
  const file = newFile()
  await put(open(file).store, 'memory', memory('a'))
  const before = statSync(`${file}-wal`).size
  const { store } = open(file)
  await list(store, { table: 'memory', index: 'created' })
  await store.commit({ expect: [{ table: 'memory', id: 'a', rev: null }], writes: [] })
  expect(statSync(`${file}-wal`).size).toBe(before)
})

test('a file from a newer version is refused untouched', () => {
  const file = newFile()
  openDatabase(file).exec('PRAGMA user_version = 99; PRAGMA journal_mode = DELETE').close()
  const before = readFileSync(file)
  expect(() => openDatabase(file)).toThrow(/newer Zod.*Update Zod/)
  expect(readFileSync(file).equals(before)).toBe(true)
})

test('a full disk is reported, and all that was called saved is kept', async () => {
  const file = newFile()
  const { db, store } = open(file)
  db.pragma('max_page_count = 60')
  const saved: string[] = []
  const fill = async () => {
    for (let n = 100; n < 999; n++) {
      await put(store, 'memory', memory(`m${n}`, 'x'.repeat(10_000)))
      saved.push(`m${n}`)
    }
  }
  await expect(fill()).rejects.toThrow('The disk is full')
  const kept = await list(open(file).store, { table: 'memory', index: 'created' })
  expect(saved.length).toBeGreaterThan(5)
  expect(kept.map(({ id }) => id)).toEqual(saved)

  db.pragma('max_page_count = 1000')
  await put(store, 'memory', memory('later', 'x'.repeat(10_000)))
  expect(await read(store, 'memory', 'later')).toBeDefined()
})

let script: Promise<string> | undefined
const writerScript = () => (script ??= bundle('tests/store/writer.ts', 'es'))

test('where the prebuilt SQLite would crash and none was compiled, the fix is named', async () => {
  const cwd = tempFolder()
  const manifest = 'node_modules/better-sqlite3/package.json'
  cpSync(manifest, join(cwd, manifest))
  const oldNode = "Object.defineProperty(process.versions, 'napi', { value: '9' });"
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-', 'file', '1'], {
    cwd,
    input: oldNode + (await writerScript()),
  })
  expect(String(stderr)).toMatch(/^InputError: .*compiler.*`npm rebuild`/m)
})

describe('several processes', () => {
  async function startWriter(file: string, times: number) {
    const code = await writerScript()
    const child = spawn(process.execPath, ['--input-type=module', '-', file, String(times)], {
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    child.stdin.end(code)
    return child
  }
  const countsIn = (output: string) => output.trim().split('\n').map(Number)

  test('create and share one file without losing an update', async () => {
    const file = newFile()
    const outputs = [1, 2, 3, 4].map(async () => text((await startWriter(file, 50)).stdout))
    const counts = (await Promise.all(outputs)).flatMap(countsIn).sort((a, b) => a - b)
    expect(counts).toEqual(Array.from({ length: 200 }, (_, n) => n + 1))
  })

  test('a killed writer loses nothing that it had saved', async () => {
    const file = newFile()
    const child = await startWriter(file, Infinity)
    let output = ''
    child.stdout.on('data', (chunk) => (output += chunk).length > 200 && child.kill('SIGKILL'))
    await once(child, 'close')
    const saved = countsIn(output).at(-1)!
    expect([saved, saved + 1]).toContain((await read(open(file).store, 'counters', 'n'))?.count)
  })
})
