// Builds, then runs the quick suite, or the suites that flags name, such as `--servers` or `--all`.
// With `--no-skips`, a skipped test fails the run, unless it lacked a model or a server.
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
function runVitest(selection, { problem } = {}) {
  const command = [...VITEST, selection, '--reporter=json', `--outputFile=${file}`]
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

function runQuickSuites() {
  runVitest('--project=quick')
  runPlaywright({ quick: browserSetup() })
}

async function runSlowSuites() {
  runVitest('--project=slow')
  runPlaywright({ browser: browserSetup(), desktop: await desktopSetup() })
}

async function runInstallSuite() {
  const problem = 'it installs a package on this machine, and needs root and ZOD_TEST_INSTALL=1'
  runPlaywright({ install: process.env.ZOD_TEST_INSTALL ? await desktopSetup() : { problem } })
}

async function runRealSuites() {
  const setup = await setUp('A REAL MODEL', ['llama-server', 'ollama'], async () => {
    const { module } = await runnerImport('./tests/real/support/model.ts')
    console.log(`The model is ${await module.realModel()}`)
  })
  runVitest('--config=tests/real/vitest.config.ts', setup)
  runPlaywright({ real: setup.problem ? setup : await desktopSetup() })
}

async function runServerSuites() {
  const programs = ['dovecot', 'mailpit', 'ntfy', 'caddy', 'firefox-esr', 'tinyproxy']
  const setup = await setUp('REAL SERVERS', programs)
  runVitest('--config=tests/servers/vitest.config.ts', setup)
  runPlaywright({ servers: setup.problem ? setup : browserSetup() })
}

const SUITES = {
  quick: runQuickSuites,
  slow: runSlowSuites,
  install: runInstallSuite,
  servers: runServerSuites,
  real: runRealSuites,
}

const given = (flag) => process.argv.includes(`--${flag}`)
const named = Object.keys(SUITES).filter(
  (name) => (given('all') || given(name)) && !given(`no-${name}`),
)
let hasRefusedSkips = false

if (run([process.execPath, 'scripts/build.js']).status === 0 && hasSqlite()) {
  for (const name of named.length > 0 ? named : ['quick']) {
    const before = total.skipped
    await SUITES[name]()
    const maySkip = !given('no-skips') || name === 'servers' || name === 'real'
    hasRefusedSkips ||= !maySkip && total.skipped > before
  }
} else {
  total.failed += 1
}
rmSync(reports, { recursive: true })

for (const line of skips) console.log(line)
console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`)
process.exitCode = total.failed > 0 || hasRefusedSkips ? 1 : 0
