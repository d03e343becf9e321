// Runs on install. The binaries that better-sqlite3 ships need Node-API 10 and crash Node 20, so
// there it is compiled; its loader prefers the result. A failure must not fail the install.
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, renameSync } from 'node:fs'
import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'

const require = createRequire(import.meta.url)
const folder = dirname(require.resolve('better-sqlite3/package.json'))
const binary = join(folder, 'build', 'Release', 'better_sqlite3.node')

// Installing from git installs twice, and `npm ci` starts from nothing each time.
const { version } = require('better-sqlite3/package.json')
const cached = join(
  process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
  'zod-build',
  `better-sqlite3-${version}-node-${process.versions.node}-${process.platform}-${process.arch}.node`,
)

function compile() {
  const prefix = resolve(process.execPath, '..', '..')
  const hasHeaders = existsSync(join(prefix, 'include', 'node', 'node_api.h'))
  const gyp = [process.env.npm_config_node_gyp, 'rebuild', '--release', '--force_build=1']
  return spawnSync(
    process.execPath,
    // Without local headers, node-gyp downloads them.
    [...gyp, '--jobs=max', ...(hasHeaders ? [`--nodedir=${prefix}`] : [])],
    {
      cwd: folder,
      stdio: 'ignore',
      env: {
        ...process.env,
        CFLAGS: '-O1',
        // Node 20 has what the addon needs only as experimental. Version 9 compiles, then aborts.
        CXXFLAGS: '-UNAPI_VERSION -DNAPI_VERSION=2147483647 -DNAPI_EXPERIMENTAL',
      },
    },
  )
}

function keepForNextTime() {
  try {
    mkdirSync(dirname(cached), { recursive: true })
    // In two moves, so that another install never copies half a file.
    cpSync(binary, `${cached}.${process.pid}`)
    renameSync(`${cached}.${process.pid}`, cached)
  } catch {
    // A home that cannot be written to only makes the next install slower.
  }
}

if (Number(process.versions.napi) < 10 && !existsSync(binary)) {
  if (existsSync(cached)) {
    cpSync(cached, binary)
  } else {
    console.log(`Compiling SQLite for Node ${process.versions.node}. This takes about a minute.`)
    if (compile().status === 0) keepForNextTime()
    else {
      console.warn(
        'SQLite could not be compiled. Use Node 22.14 or later, or install python3, make and a C++ compiler and run `npm rebuild`.',
      )
    }
  }
}
