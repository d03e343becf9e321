import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { build, type Configuration } from 'electron-builder'

const COMPILED_SQLITE = 'node_modules/better-sqlite3/build/Release'

/** Packages the Electron that the tests run on. An old one cannot load the prebuilt SQLite. */
export async function buildPackage(
  output: string,
  more: Configuration = { afterAllArtifactBuild: () => [] },
) {
  const electronDist = dirname(createRequire(import.meta.url)('electron'))
  const compiled = { from: COMPILED_SQLITE, to: COMPILED_SQLITE, filter: ['better_sqlite3.node'] }
  await build({
    linux: ['dir'],
    config: {
      ...more,
      electronDist,
      electronVersion: readFileSync(join(electronDist, 'version'), 'utf8').trim(),
      directories: { output },
      files: process.env.ELECTRON_OVERRIDE_DIST_PATH ? [compiled] : [],
    },
  })
  const folder = readdirSync(output).find((name) => name.endsWith('-unpacked'))!
  return join(output, folder, 'zod-desktop')
}
