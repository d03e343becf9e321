import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { onTestFinished } from 'vitest'
import { sendChat, type ChatInput } from '@core/actions/chat'
import { runNow } from '@core/actions/runs'
import { allowFolder } from '@core/api/calls'
import { createHostTools, type HostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import type { Models } from '@core/llm/port'
import { createScheduler, type SchedulerOptions } from '@core/runner/scheduler'
import type { Run, Table } from '@core/schema'
import type { Store } from '@core/store/port'
import { list, read } from '@core/store/transact'
import { newDraft, type TaskDraft } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import type { Clock } from '@core/util/clock'
import { openHost } from '@host/host'
import { startProvider, type Answer, type ProviderRequest, type Script } from '../support/provider'
import { fakeClock } from './clock'

export const SECOND = 1_000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

export const every = (everyMs: number) => ({ kind: 'every', everyMs }) as const
export const call = (name: string, input: object | string = {}): Answer => ({
  toolCalls: [{ name, arguments: input }],
})
/** Gives these answers round by round, and the last from then on. */
export const rounds =
  (...answers: (Answer | string)[]): Script =>
  (request) =>
    answers[Math.min(roundOf(request), answers.length - 1)]!
const roundOf = ({ messages }: ProviderRequest) =>
  messages
    .slice(messages.findLastIndex(({ role }) => role === 'user'))
    .filter(({ role }) => role === 'assistant').length

export type World = Awaited<ReturnType<typeof openWorld>>

export async function testWorld(script?: Script) {
  const world = await openWorld(script)
  onTestFinished(async () => {
    await world.close()
    if (world.errors.length > 0) throw world.errors[0]
  })
  return world
}

/** A real host, SQLite file and provider server, under a fake clock. */
export async function openWorld(firstScript: Script = () => 'Done.') {
  const root = mkdtempSync(join(tmpdir(), 'zod-core-'))
  const clock = fakeClock()
  const state = { script: firstScript, online: true }
  let underWay = 0
  const stalled: ProviderRequest[] = []
  const provider = await startProvider(async (request, index) => {
    const answer = await state.script(request, index)
    if (typeof answer !== 'string' && answer.stall) stalled.push(request)
    return answer
  })
  const log = { info() {}, warn() {}, error() {} }
  const host = await openHost({
    ...{ home: join(root, 'home'), env: provider.env, log, holder: 'daemon' },
    confirm: async () => true,
    openExternal: async () => {},
    fetch: (url, init) =>
      state.online
        ? fetch(url, init)
        : Promise.reject(
            new TypeError('fetch failed', {
              cause: Object.assign(new Error('no route'), { code: 'ENETUNREACH' }),
            }),
          ),
  })
  mkdirSync(join(root, 'files'))
  const folder = await allowFolder(host.fetch, join(root, 'files'))
  const { store } = host
  const ctx = { store, clock }

  const counted = <T extends object>(port: T): T =>
    Object.fromEntries(
      Object.entries(port).map(([name, method]) => [
        name,
        (...input: unknown[]) => (underWay++, method(...input).finally(() => underWay--)),
      ]),
    ) as T
  const models: Models = counted(createModels({ ...ctx, hostFetch: host.fetch }))
  const hostTools: HostTools = counted(createHostTools(host.fetch))
  const errors: unknown[] = []
  const runners: { crash(): void }[] = []

  /** Waits until nothing more can happen without the clock or the test. */
  async function settle() {
    for (let calm = 0; calm < 3;) {
      await setImmediate()
      const hanging = stalled.filter(({ aborted }) => !aborted).length
      calm = underWay === hanging ? calm + 1 : 0
    }
  }

  /** A crashed runner's calls never come back, and its timers never fire. */
  function runner(options: Partial<SchedulerOptions> = {}) {
    let alive = true
    const mortal = <T extends object>(port: T): T =>
      Object.fromEntries(
        Object.entries(port).map(([name, method]) => [
          name,
          async (...input: unknown[]) => {
            const outcome = alive && (await Promise.allSettled([method(...input)]))[0]
            if (!alive || !outcome) return new Promise(() => {})
            if (outcome.status === 'rejected') throw outcome.reason
            return outcome.value
          },
        ]),
      ) as T
    const ownClock: Clock = {
      now: clock.now,
      after: (ms, callback) => clock.after(ms, () => alive && callback()),
    }
    const scheduler = createScheduler({
      ...{
        runner: 'daemon',
        isPreferred: () => true,
        onError: (error) => errors.push(error),
        ...options,
      },
      clock: options.clock ?? ownClock,
      store: mortal<Store>(options.store ?? store),
      models: mortal(options.models ?? models),
      hostTools: mortal(options.hostTools ?? hostTools),
    })
    const made = { ...scheduler, crash: () => void (alive = false) }
    runners.push(made)
    return made
  }

  const rows = <T extends Table>(table: T) => list(store, { table, index: 'id' })
  const run = async (id: string) => (await read(store, 'runs', id))!
  const advance = (ms: number) => clock.advance(ms, settle)

  /** Runs a queued run as a command would, with time for its quick retries. */
  async function finish({ id }: Run) {
    let done = false
    void runner({ runner: 'command' })
      .start(id)
      .then(() => (done = true))
    await settle()
    for (let waited = 0; !done && waited < 60; waited++) await advance(500)
    return run(id)
  }

  return {
    ...{ ...ctx, host, models, hostTools, provider, folder, errors, state },
    ...{ runner, settle, advance, rows, run, finish },
    addTask: (given: Partial<TaskDraft> = {}) =>
      saveTask(
        ctx,
        newDraft({ prompt: 'Report.', schedule: every(HOUR), timeZone: 'UTC', ...given }),
      ),
    runNow: async (taskId: string, options = {}) => finish(await runNow(ctx, taskId, options)),
    chat: async (text: string, more: Partial<ChatInput> = {}) =>
      finish(await sendChat(ctx, { text, ...more })),
    /** Oldest first. */
    runs: () => list(store, { table: 'runs', index: 'created' }),
    progress: async (taskId: string) => (await read(store, 'progress', taskId))!,
    messages: (sessionId: string | null) =>
      list(store, { table: 'messages', index: 'session', prefix: [sessionId ?? ''] }),
    async startRunner(options: Partial<SchedulerOptions> = {}) {
      const started = runner(options)
      await started.tick()
      await settle()
      return started
    },
    async close() {
      for (const each of runners) each.crash()
      await provider.close()
      await host.close()
      rmSync(root, { recursive: true, force: true })
    },
  }
}
