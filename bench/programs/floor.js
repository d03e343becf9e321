// The least that any durable scheduler does for a run: a timer, three synced commits and one call.
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'better-sqlite3'

const db = new Database(`${process.env.ZOD_HOME}/floor.sqlite`)
db.pragma('journal_mode = WAL')
db.pragma('synchronous = FULL')
db.exec('CREATE TABLE runs (id INTEGER PRIMARY KEY, state TEXT)')
const put = db.prepare('INSERT OR REPLACE INTO runs VALUES (?, ?)')

async function run(id, dueAt) {
  if (dueAt > Date.now()) await sleep(dueAt - Date.now())
  put.run(id, 'running')
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    body: JSON.stringify({ messages: [{ role: 'user', content: `Due at ${dueAt}.` }] }),
  })
  put.run(id, await response.text())
  put.run(id, 'done')
}

console.log('ready')
// Each line is a list of due times, and is answered with the time at which the last run ended.
for await (const line of createInterface(process.stdin)) {
  const queue = JSON.parse(line).entries()
  const slot = async () => {
    for (const [id, dueAt] of queue) await run(id, dueAt)
  }
  await Promise.all([slot(), slot(), slot()])
  console.log(`ended ${Date.now()}`)
}
