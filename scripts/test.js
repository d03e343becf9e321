// Builds, then runs vitest and Playwright. With `--no-skips`, a skipped test fails the run.
// With `--real` it runs tests/real instead, which needs a downloaded model and real model servers.
// With `--servers` it runs tests/servers, which needs real mail, ntfy and proxy servers.
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runnerImport } from 'vite'
import { findChromium, findElectron, hasDisplay, onPath } from './machine.js'

const PLAYWRIGHT = [process.execPath, 'node_modules/@playwright/test/cli.js', 'test']
const VITEST = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run']

const reports = mkdtempSync(join(tmpdir(), 'zod-reports-'))
const file = join(reports, 'report.json')
const total = { passed: 0, failed: 0, skipped: 0 }
const skips = new Set()

function run([program, ...args], stdio = 'inherit') {
  rmSync(file, { force: true })
  const env = { ...process.env, PLAYWRIGHT_JSON_OUTPUT_FILE: file }
  const { status } = spawnSync(program, args, { stdio, env })
  return { status, report: existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined }
}

function count(status, passed = 0, failed = 0, skipped = 0) {
  total.passed += passed
  // A suite that does not load fails with no test to blame.
  total.failed += status === 0 ? failed : Math.max(failed, 1)
  total.skipped += skipped
}

/** A suite that cannot run here gets a filter that matches no test, which counts them as skipped. */
function runVitest(config, { problem } = {}) {
  const command = [...VITEST, `--config=${config}`, '--reporter=json', `--outputFile=${file}`]
  const { status, report } = problem
    ? run([...command, '--testNamePattern=(?!)'], 'ignore')
    : run([...command, '--reporter=default'])
  count(
    problem ? 0 : status,
    report?.numPassedTests,
    report?.numFailedTests,
    report?.numPendingTests,
  )
}

function noteSkips({ specs = [], suites = [] }) {
  for (const spec of specs) {
    for (const { type, description } of spec.tests.flatMap((test) => test.annotations)) {
      if (type === 'skip') skips.add(`Skipped tests in ${spec.file}: ${description}`)
    }
  }
  suites.forEach(noteSkips)
}

/** Runs the projects side by side. One that cannot run here is only listed, which counts its tests as skipped. */
function runPlaywright(setups) {
  const [projects, wrappers] = [[], []]
  for (const [name, { problem, wrapper = [] }] of Object.entries(setups)) {
    if (problem) {
      const list = [...PLAYWRIGHT, `--project=${name}`, '--list', '--reporter=json']
      const { status, report } = run(list, 'ignore')
      count(status, 0, 0, report?.stats.skipped)
      skips.add(`Skipped the ${name} suite: ${problem}.`)
    } else {
      projects.push(`--project=${name}`)
      wrappers.push(...wrapper)
    }
  }
  if (projects.length === 0) return
  const { status, report } = run([...wrappers, ...PLAYWRIGHT, ...projects, '--reporter=list,json'])
  count(status, report?.stats.expected, report?.stats.unexpected, report?.stats.skipped)
  noteSkips(report ?? {})
}

function browserSetup() {
  if (findChromium()) return {}
  return { problem: 'no Chromium was found (install one, or set CHROMIUM_PATH)' }
}

/** A display and a bus of their own keep the tests' windows and notifications off the user's. */
async function desktopSetup() {
  const xvfb = onPath('xvfb-run') ? ['xvfb-run', '-a', '-s', '-screen 0 1440x900x24'] : null
  if (!xvfb && !hasDisplay) return { problem: 'there is no display, and xvfb-run is not installed' }
  const { problem } = await findElectron()
  const bus = xvfb && onPath('dbus-run-session') ? ['dbus-run-session', '--'] : []
  return problem ? { problem } : { wrapper: [...(xvfb ?? []), ...bus] }
}

/** Every suite needs SQLite. Where it is not compiled, this command names the fix in one line. */
function hasSqlite() {
  const env = { ...process.env, ZOD_HOME: join(reports, 'profile') }
  const stdio = ['ignore', 'ignore', 'inherit']
  return spawnSync(process.execPath, ['bin/zod.js', 'runs', '--json'], { env, stdio }).status === 0
}

/** Finds the programs, and runs `prepare`, before any test: what cannot be had is not a failing test. */
async function setUp(what, programs, prepare) {
  const { module } = await runnerImport('./tests/support/program.ts')
  try {
    programs.forEach(module.findProgram)
    await prepare?.()
    return {}
  } catch (error) {
    if (error.name !== 'Unavailable') throw error
    const rule = '!'.repeat(80)
    skips.add(`${rule}\nNOTHING WAS TESTED ON ${what}: ${error.message}.\n${rule}`)
    return { problem: error.message }
  }
}

async function runScriptedSuites() {
  runVitest('vitest.config.ts')
  runPlaywright({ browser: browserSetup(), desktop: await desktopSetup() })
}

async function runRealSuites() {
  const setup = await setUp('A REAL MODEL', ['llama-server', 'ollama'], async () => {
    const { module } = await runnerImport('./tests/real/support/model.ts')
    console.log(`The model is ${await module.realModel()}`)
  })
  runVitest('tests/real/vitest.config.ts', setup)
  runPlaywright({ real: setup.problem ? setup : await desktopSetup() })
}

async function runServerSuites() {
  const setup = await setUp('REAL SERVERS', ['dovecot', 'mailpit', 'ntfy', 'caddy', 'firefox-esr'])
  runVitest('tests/servers/vitest.config.ts', setup)
  runPlaywright({ servers: setup.problem ? setup : browserSetup() })
}

if (run([process.execPath, 'scripts/build.js']).status === 0 && hasSqlite()) {
  if (process.argv.includes('--real')) await runRealSuites()
  else if (process.argv.includes('--servers')) await runServerSuites()
  else await runScriptedSuites()
} else {
  total.failed += 1
}
rmSync(reports, { recursive: true })

for (const line of skips) console.log(line)
console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`)
const skippedTooMuch = process.argv.includes('--no-skips') && total.skipped > 0
process.exitCode = total.failed > 0 || skippedTooMuch ? 1 : 0
