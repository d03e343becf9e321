import { append, newSession } from '@core/delivery/sessions'
import { newRun } from '@core/runs/queue'
import { transact } from '@core/store/transact'
import { DAY_MS } from '@core/util/clock'
import { expect, test } from '../../tests/e2e/support/fixtures'
import { report } from '../figures'
import { startDaemon } from '../processes'
import { addTasks } from '../seed'

const OLD_RUNS = 10_000

test('retention of 10,000 runs', async ({ profile, provider }) => {
  const at = Date.now() - 100 * DAY_MS
  const text = (n: number) => `Result ${n}. ${'Nothing much happened today. '.repeat(35)}`
  for (let first = 0; first < OLD_RUNS; first += 500) {
    await transact(profile.store, (tx) => {
      for (let n = first; n < first + 500; n++) {
        const session = newSession({ title: 'Old', taskId: 'old' }, at + n)
        const ended = {
          status: 'done',
          taskId: 'old',
          sessionId: session.id,
          reply: text(n),
          finishedAt: at + n,
        } as const
        tx.put(
          'runs',
          newRun({ id: `old-${n}`, trigger: 'schedule', title: 'Old', ...ended }, at + n),
        )
        tx.put('steps', {
          id: `old-${n}/a`,
          runId: `old-${n}`,
          key: 'a',
          scope: 'a',
          round: 0,
          type: 'stage',
          state: 'done',
          output: text(n),
          startedAt: at,
          tookMs: 1,
        })
        append(
          tx,
          session,
          [
            {
              id: `old-${n}-prompt`,
              role: 'user',
              origin: 'task',
              text: 'Report.',
              attachments: [],
            },
            { id: `old-${n}-reply`, role: 'assistant', text: text(n), report: null },
          ],
          at + n,
        )
      }
    })
  }
  // Without recent history, housekeeping would take today's date for a wrong clock.
  const recent = { id: 'recent', trigger: 'schedule', title: 'Recent', status: 'quiet' } as const
  await transact(profile.store, (tx) => tx.put('runs', newRun(recent, Date.now())))
  await addTasks(profile, [{ prompt: 'Tick.', schedule: { kind: 'every', everyMs: 1_000 } }])
  const daemon = await startDaemon(profile.env)
  await expect
    .poll(() => profile.rows('sessions', { index: 'task', prefix: ['old'], limit: 1 }), {
      timeout: 900_000,
      intervals: [1_000],
    })
    .toEqual([])
  await daemon.stop()

  // The first two runs wait for the daemon to start, and to load the model client.
  const runs = (await profile.rows('runs', { index: 'created' }))
    .filter(({ id }) => id !== recent.id)
    .slice(2)
    .filter(({ status }) => status !== 'queued')
  expect(provider.requests.length).toBeGreaterThan(2)
  const late = runs.map(
    ({ dueAt, startedAt, count }) => (startedAt ?? Infinity) - dueAt + (count - 1) * 1_000,
  )
  report('lateness of a 1 s task during retention, at worst', Math.max(...late), 250, 'ms')
})
