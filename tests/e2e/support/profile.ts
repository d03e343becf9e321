import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { runNow } from '@core/actions/runs'
import type { Table, Tables } from '@core/schema'
import type { Scan, Store } from '@core/store/port'
import { list, read, transact } from '@core/store/transact'
import { newDraft } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { sleep, systemClock } from '@core/util/clock'
import { connect } from '@host/connect'

export type Profile = ReturnType<typeof openProfile>

/**
 * A test's profile, reached as a `zod` command reaches it: through the running app, or else in
 * SQLite. It is an `AppContext`, so every action of `core` works on it.
 */
export function openProfile(home: string, variables: Record<string, string>) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(OPENAI|ZOD)_/.test(name))
  const env = {
    ...(Object.fromEntries(inherited) as typeof variables),
    ...variables,
    ZOD_HOME: home,
  }
  const refuse = async () => false
  const options = { home, env, log: console, confirm: refuse, openExternal: async () => {} }

  // A connection for each call, because tests stop and start the app in between.
  async function connected<R>(work: (link: Awaited<ReturnType<typeof connect>>) => Promise<R>) {
    const link = await connect(options)
    try {
      return await work(link)
    } finally {
      await link.close()
    }
  }
  // A read that was under way when a tab or a window closed finds the archive the second time.
  const reading: typeof connected = (work) => connected(work).catch(() => connected(work))
  const store: Store = {
    get: (table, id) => reading((link) => link.store.get(table, id)),
    scan: (scan) => reading((link) => link.store.scan(scan)),
    commit: (batch) => connected((link) => link.store.commit(batch)),
  }
  const ctx = { store, clock: systemClock }

  return {
    ...ctx,
    home,
    env,
    connected,
    hasRunner: () => connected((link) => link.hasRunner()),
    rows: <T extends Table>(table: T, scan: Partial<Scan<T>> = {}) =>
      list<T>(store, { table, index: 'id', ...scan }),
    put: <T extends Table>(table: T, ...values: Tables[T][]) =>
      transact(store, (tx) => values.forEach((value) => tx.put(table, value))),
    /** A time that was soon when the test chose it is not refused because the machine was slow. */
    addTask(draft: Parameters<typeof newDraft>[0]) {
      const latest = draft.schedule.kind === 'once' ? draft.schedule.at - 1 : Infinity
      const clock = { ...systemClock, now: () => Math.min(Date.now(), latest) }
      return saveTask({ store, clock }, newDraft(draft))
    },
    /** Presses Run now, and gives the run once it has ended or waits for the user. */
    async run(taskId: string) {
      const { id } = await runNow(ctx, taskId)
      for (; ; await sleep(systemClock, 100)) {
        const run = (await read(store, 'runs', id))!
        if (run.status !== 'queued' && run.status !== 'running') return run
      }
    },
    /** Runs the built command, and gives its standard output. Rejects unless it exits with 0. */
    zod: async (...args: string[]) =>
      (await promisify(execFile)(process.execPath, ['bin/zod.js', ...args], { env })).stdout,
  }
}
