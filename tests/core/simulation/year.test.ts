// A laptop's year: the real scheduler, housekeeping, host and SQLite under a fake clock.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { backUpNow, listBackups, restoreBackup } from '@core/api/calls'
import type { HostTools } from '@core/api/tools'
import { NO_USAGE, tokensOf } from '@core/llm/usage'
import { startHousekeeping, type Housekeeping } from '@core/runner/housekeeping'
import { spendId } from '@core/runs/spend'
import { isOpen, type Run } from '@core/schema'
import type { Batch, Store } from '@core/store/port'
import { updateSettings } from '@core/store/settings'
import { read } from '@core/store/transact'
import { saveTask } from '@core/tasks/save'
import { dayOf } from '@core/util/format'
import { call, DAY, HOUR, MINUTE, SECOND, testWorld, type World } from '../world'
import { typicalTasks } from './year-tasks'

const days = Number(process.env.YEAR_DAYS ?? 18)
const seed = Number(process.env.YEAR_SEED ?? 1)
const keepDays = Math.min(90, Math.floor(days / 5))
// Paris goes to summer time four days later, and Sydney leaves it a week after that.
const START = Date.UTC(2030, 2, 27, 7)

test(`${days} days unattended, with seed ${seed}`, { timeout: 0 }, async () => {
  console.log(
    `The year's seed is ${seed}. Change it with YEAR_SEED, and its length with YEAR_DAYS.`,
  )
  let state = seed
  const random = () => (state = (state * 48_271 + 11) % 2_147_483_647) / 2_147_483_647
  const world = await testWorld()
  const { clock, host } = world
  clock.jump(START - clock.now())
  const now = vi.spyOn(Date, 'now').mockImplementation(clock.now)
  onTestFinished(() => now.mockRestore())

  const [page, log] = [join(world.folder, 'page.txt'), join(world.folder, 'log.txt')]
  writeFileSync(page, 'Price: 0')
  const tasks = typicalTasks(START, START + days * DAY, page)
  for (const { draft } of tasks) await world.addTask(draft)
  await updateSettings(world.store, { keepRunsDays: keepDays, keepRunSessionsDays: keepDays })

  let isDown = false
  let overbills = false
  world.state.script = ({ prompt, toolResults }, index) => {
    if (isDown) return { status: 503 }
    if (prompt.includes('Append') && toolResults.length === 0)
      return call('write_file', { path: log, content: '', append: true })
    if (prompt.includes('Any news') && index % 4 > 0)
      return call('end_run', { outcome: 'quiet', reason: 'None.' })
    const scale = overbills && prompt.includes('thorough') ? 20 : 1
    const text = Array.from({ length: 30 }, () => crypto.randomUUID()).join(' ')
    return {
      text,
      usage: { inputTokens: 1_500 * scale, outputTokens: 300, costUsd: 0.005 * scale },
    }
  }

  const ledger = createLedger(world)
  const laptop = createLaptop(world, ledger.store)
  const incidents = {
    async outage() {
      isDown = true
      await laptop.run(HOUR)
      isDown = false
    },
    async offline() {
      world.state.online = false
      await laptop.run(3 * HOUR)
      world.state.online = true
    },
    async overbilling() {
      overbills = true
      await laptop.run(4 * HOUR)
      overbills = false
      // Zod now expects such bills and stops these tasks, until their owner changes the budgets.
      for (const task of await world.rows('tasks')) {
        const { runBudget, dailyBudget } = task
        if (runBudget.usd)
          await saveTask(world, { ...task, runBudget: { usd: runBudget.usd + 1e-4 } })
        if (dailyBudget.tokens)
          await saveTask(world, { ...task, dailyBudget: { tokens: dailyBudget.tokens + 1 } })
      }
    },
    async 'a year ahead'() {
      // Its catch-up rows cover a year of due times that have not come.
      await ledger.uncounted(() => laptop.withClockOff(365 * DAY, 90 * SECOND))
    },
    'a year behind': () => laptop.withClockOff(-400 * DAY, 2 * MINUTE),
    'an hour behind': () => laptop.withClockOff(-52 * MINUTE, 5 * MINUTE),
    async restore() {
      const { name } = await backUpNow(host.fetch)
      const rollBack = await ledger.checkpoint()
      await laptop.run(7 * HOUR)
      await restoreBackup(host.fetch, name)
      await rollBack()
    },
    holiday: async () => void (awayDays = 2 + Math.floor(random() * Math.min(12, days / 12))),
  }
  // Each kind once in a seeded order, and from then on about one day in four.
  const kinds = Object.keys(incidents) as (keyof typeof incidents)[]
  const firstOfEach = kinds
    .map((kind) => ({ kind, order: random() }))
    .sort((a, b) => a.order - b.order)
    .map(({ kind }) => kind)
  let awayDays = 0
  const sizes: number[] = []

  for (let day = 0; day < days; day++) {
    const morning = START + day * DAY + 5 * MINUTE
    if (awayDays > 0 && day < days - 1) {
      await laptop.shutDown()
      awayDays--
      continue
    }
    clock.jump(morning - clock.now())
    await laptop.run(4 * HOUR)
    writeFileSync(page, `Price: ${day}`)
    const kind = firstOfEach.shift() ?? kinds[Math.floor(random() * kinds.length * 4)]
    if (kind) await incidents[kind]()
    await laptop.run(morning + 16 * HOUR - clock.now())

    const when = `on day ${day}, after ${kind ?? 'no incident'}`
    const dailies = (await listBackups(host.fetch)).filter(({ kind }) => kind === 'daily')
    expect(
      dailies.map(({ at }) => dayOf(at)),
      `a backup ${when}`,
    ).toContain(dayOf(clock.now()))
    if (kind || day === days - 1) {
      const due = tasks.map(({ draft, dueTimesUpTo }) => [draft.id, dueTimesUpTo(clock.now())])
      expect(
        tasks.map(({ draft }) => [draft.id, ledger.covered(draft.id)]),
        `due times ${when}`,
      ).toEqual(due)
    }
    sizes[day] = host.context.db().pragma('page_count', { simple: true }) as number
  }
  await laptop.shutDown()

  const actions = readFileSync(log, 'utf8').trimEnd().split('\n')
  expect(actions.length).toBeGreaterThan(days)
  expect(
    actions.filter((line, index) => actions.indexOf(line) < index),
    'repeated actions',
  ).toEqual([])
  expect(ledger.passedCaps.size).toBeGreaterThan(0)
  expect(
    [...ledger.passedCaps].filter(([, isTold]) => !isTold),
    'caps passed in silence',
  ).toEqual([])
  const peak = (from: number, to: number) =>
    Math.max(...sizes.slice(from * days, to * days).filter(Boolean))
  console.log(
    `${ledger.runs.size} runs, ${actions.length} actions, ${ledger.passedCaps.size} caps passed. Peak pages by third: ${[0, 1, 2].map((n) => peak(n / 3, (n + 1) / 3))}.`,
  )
  expect(peak(2 / 3, 1), 'the size levels off').toBeLessThan(peak(1 / 3, 2 / 3) * 1.25)
})

/** A daemon on a machine that sleeps, is shut down, and has its clock changed. */
function createLaptop(world: World, store: Store) {
  const { clock } = world
  let running: { scheduler: ReturnType<World['runner']>; housekeeping: Housekeeping } | undefined
  let backingUp: Promise<unknown> | undefined

  /** Each line of the log names the run that wrote it, so a repeat shows. */
  const call: HostTools['call'] = (request, signal) => {
    const content = `${request.key?.split('/')[0]}\n`
    return world.hostTools.call(
      { ...request, arguments: { ...request.arguments, content } },
      signal,
    )
  }

  const boot = () => ({
    scheduler: world.runner({ store, hostTools: { ...world.hostTools, call } }),
    housekeeping: startHousekeeping({
      store: world.store,
      clock,
      backUp: (now) => (backingUp = world.host.housekeep(now)),
      onError: (error) => world.errors.push(error),
    }),
  })

  /** A backup takes real time, for which the fake clock waits. */
  async function settle() {
    await world.settle()
    while (backingUp) {
      const pending = backingUp
      backingUp = undefined
      await pending
      await world.settle()
    }
  }

  async function run(ms: number) {
    running ??= boot()
    await running.scheduler.tick()
    await clock.advance(ms, settle)
  }

  return {
    run,
    async withClockOff(byMs: number, forMs: number) {
      clock.jump(byMs)
      await run(forMs)
      clock.jump(-byMs)
      await run(0)
    },
    async shutDown() {
      running?.housekeeping.stop()
      await running?.scheduler.close()
      running = undefined
    },
  }
}

/** Watches the scheduler's commits, so that it also knows of runs that retention has deleted. */
function createLedger(world: World) {
  let covered = new Map<string, number>()
  const runs = new Set<string>()
  /** Whether the user was told, by run. */
  const passedCaps = new Map<string, boolean>()

  function count(totals: Map<string, number>, run: Run | null | undefined, sign: number) {
    if (run?.trigger === 'schedule')
      totals.set(run.taskId!, (totals.get(run.taskId!) ?? 0) + sign * run.count)
  }

  async function checkCaps(run: Run) {
    const { dailyBudget } = (await read(world.store, 'tasks', run.taskId!))!
    const today = await read(world.store, 'spend', spendId(dayOf(world.clock.now()), run.taskId!))
    const passed =
      (run.usage.costUsd ?? 0) > (run.plan?.runBudget.usd ?? Infinity) ||
      (tokensOf(run.usage) > 0 && tokensOf(today ?? NO_USAGE) > (dailyBudget.tokens ?? Infinity))
    if (passed)
      passedCaps.set(
        run.id,
        run.flags.includes('over-budget') || run.notes.some((note) => note.includes('was passed')),
      )
  }

  async function commit(batch: Batch) {
    const writes = batch.writes.filter(({ table }) => table === 'runs') as {
      id: string
      value: Run | null
    }[]
    const before = await Promise.all(writes.map(({ id }) => read(world.store, 'runs', id)))
    if (!(await world.store.commit(batch))) return false
    for (const [index, { id, value }] of writes.entries()) {
      runs.add(id)
      count(covered, before[index], -1)
      count(covered, value, 1)
      if (value && !isOpen(value.status)) await checkCaps(value)
    }
    return true
  }

  return {
    store: { ...world.store, commit },
    runs,
    passedCaps,
    covered: (taskId: string) => covered.get(taskId) ?? 0,
    async uncounted(work: () => Promise<void>) {
      const before = new Map(covered)
      await work()
      covered = before
    },
    /** Call it with a backup, and its result after restoring that. */
    async checkpoint() {
      const atBackup = new Map(covered)
      for (const run of await world.runs()) count(atBackup, run, -1)
      return async () => {
        covered = atBackup
        for (const run of await world.runs()) count(covered, run, 1)
      }
    },
  }
}
