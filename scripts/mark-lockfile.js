// Runs after an install in the checkout. better-sqlite3 says `gypfile: false`, but npm leaves that
// out of the lockfile, and an install from the lockfile then runs node-gyp and fails on a machine
// with no build tools. npm obeys the field when it is there, so this puts it back.
import { readFileSync, writeFileSync } from 'node:fs'

const FILE = 'package-lock.json'
const lock = JSON.parse(readFileSync(FILE, 'utf8'))
const entry = lock.packages['node_modules/better-sqlite3']
if (entry.gypfile !== false) {
  entry.gypfile = false
  writeFileSync(FILE, `${JSON.stringify(lock, null, 2)}\n`)
}
