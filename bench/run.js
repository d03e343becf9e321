// Builds, then runs one project of this folder. Further arguments go to Playwright, such as `-g daemon`.
import { spawnSync } from 'node:child_process'
import { cpus, totalmem } from 'node:os'

if (process.platform !== 'linux') throw new Error('The benchmark reads /proc, so it needs Linux.')
// Reading these slows every start of Node, which would flatter the ratios.
delete process.env.NODE_EXTRA_CA_CERTS
const run = (program, ...args) => spawnSync(program, args, { stdio: 'inherit' }).status ?? 1

console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
)
process.exitCode =
  run(process.execPath, 'scripts/build.js') ||
  run(
    ...['xvfb-run', '-a', '-s', '-screen 0 1440x900x24', 'dbus-run-session', '--'],
    ...['npx', 'playwright', 'test', '--config=bench', ...process.argv.slice(2)],
  )
