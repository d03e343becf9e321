// Runs after an install in the checkout, so that npm 10 and npm 11 leave the same lockfile.
import { readFileSync, writeFileSync } from 'node:fs'

const FILE = 'package-lock.json'
const before = readFileSync(FILE, 'utf8')
const lock = JSON.parse(before)

// better-sqlite3 says `gypfile: false`, but npm leaves that out. An install from the lockfile would
// then run node-gyp, and fail on a machine with no build tools.
lock.packages['node_modules/better-sqlite3'].gypfile = false
// npm 11 writes this field, and npm 10 removes it.
for (const entry of Object.values(lock.packages)) delete entry.libc

const after = `${JSON.stringify(lock, null, 2)}\n`
if (after !== before) writeFileSync(FILE, after)
