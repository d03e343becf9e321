// Adds the `zod` command to a packaged app. It gets a Node of its own: with the `runAsNode` fuse
// on, any program could run code as the app, and so read the app's keys from the keyring.
import { cpSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { Arch } from 'electron-builder'

const PARTS = ['package.json', 'bin', 'out/cli', 'out/engine', 'out/jobs', 'out/renderer']
/** From Node's own folder, in its Windows, Unix and Debian packages. */
const LICENSE_PLACES = ['LICENSE', '../LICENSE', '../share/doc/nodejs/LICENSE']

const SHELL_LAUNCHER = `#!/bin/sh
cli="$(dirname "$(readlink -f "$0")")/../app.asar.unpacked/cli"
exec "$cli/node" "$cli/bin/zod.js" "$@"
`
const WINDOWS_LAUNCHER = String.raw`@"%~dp0..\app.asar.unpacked\cli\node.exe" "%~dp0..\app.asar.unpacked\cli\bin\zod.js" %*`

export default function addCommand({ appOutDir, packager, arch, electronPlatformName }) {
  if (electronPlatformName !== process.platform || Arch[arch] !== process.arch)
    throw new Error('Build each installer on its own system and processor: it takes this Node.')
  const node = realpathSync(process.execPath)
  const license = LICENSE_PLACES.map((place) => join(dirname(node), place)).find(existsSync)
  if (!license || process.config.variables.node_shared_openssl)
    throw new Error(`${node} cannot be shipped. Build with a Node from nodejs.org.`)

  const resources = packager.getResourcesDir(appOutDir)
  // Here Node finds the app's own node_modules, one folder up.
  const cli = join(resources, 'app.asar.unpacked', 'cli')
  for (const part of PARTS) cpSync(part, join(cli, part), { recursive: true })
  cpSync(node, join(cli, basename(node)))
  cpSync(license, join(cli, 'LICENSE.node'))

  const [name, launcher] =
    process.platform === 'win32' ? ['zod.cmd', WINDOWS_LAUNCHER] : ['zod', SHELL_LAUNCHER]
  mkdirSync(join(resources, 'bin'), { recursive: true })
  writeFileSync(join(resources, 'bin', name), launcher, { mode: 0o755 })
}
