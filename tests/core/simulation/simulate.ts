import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { decide, runNow } from '@core/actions/runs'
import type { HostTools } from '@core/api/tools'
import { addChannel } from '@core/delivery/channels/manage'
import { saveHarness } from '@core/harness/save'
import { isOpen, type RunnerKind, type Task } from '@core/schema'
import type { Batch } from '@core/store/port'
import { read } from '@core/store/transact'
import { saveTask, setTaskEnabled } from '@core/tasks/save'
import { dispatch } from '@host/events/dispatch'
import { admit, tasksWithWaiting } from '@host/events/inbox'
import { call, every, MINUTE, openWorld, rounds, SECOND, type World } from '../world'
import { createLedger } from './ledger'

export const RUNNERS = ['page', 'worker', 'main'] as const

const MAY_WRITE = { tools: ['write_file'], grants: ['write_file'] }

export type Event =
  | { do: 'deliver'; picks: number[] }
  | { do: 'lose the answer' | 'lose the request'; pick: number }
  | { do: 'crash' | 'crash after its commit' | 'pause' | 'resume'; runner: RunnerKind }
  | { do: 'wait' | 'sleep' | 'set the clock back'; ms: number }
  | { do: 'edit'; task: number; everyMs: number }
  | { do: 'toggle' | 'run now'; task: number }
  | { do: 'webhook'; key: number }

interface Held {
  runner: RunnerKind
  send(fate: 'deliver' | 'lose the answer' | 'lose the request'): Promise<void>
}

/**
 * Three runners on one store. Each commit and outside action is held until an event lets it through,
 * so the events alone decide the interleaving. Gives the promises that were broken.
 */
export async function simulate(events: Event[], tamper = (batch: Batch) => batch) {
  const world = await openWorld()
  try {
    return await play(world, events, tamper)
  } finally {
    await world.close()
  }
}

async function play(world: World, events: Event[], tamper: (batch: Batch) => Batch) {
  const ledger = createLedger(world.store)
  const ctx = { store: ledger.store, clock: world.clock }
  const actions = join(world.folder, 'actions.txt')
  world.state.script = rounds(
    call('write_file', { path: actions, content: '', append: true }),
    'Done.',
  )
  const channel = { kind: 'json', name: 'phone', input: { url: 'http://127.0.0.1/' } } as const
  await addChannel({ ...world, hostFetch: world.host.fetch }, channel)
  /** The keys of the messages that the channel has had, in order. */
  const heard = new Set<string>()
  const tasks = await addTasks(world)
  const hooked = await world.addTask({ id: 'hooked', schedule: { kind: 'webhook' }, ...MAY_WRITE })
  const { db, log } = world.host.context
  /** The ids of the runs that senders were promised, in order. */
  const promised = new Set<string>()
  let held: Held[] = []
  let holding = true
  const paused = new Set<RunnerKind>()
  /** Due times of schedules that have been replaced, by task. */
  const dueBefore = new Map<string, number>()
  let clockWentBack = false

  const hold = <T>(runner: RunnerKind, work: () => Promise<T>) =>
    !holding
      ? work()
      : new Promise<T>((resolve, reject) => {
          async function send(fate: string) {
            const result = fate === 'lose the request' ? undefined : await work()
            if (fate === 'deliver') resolve(result as T)
            else reject(new Error('The connection was lost.'))
          }
          held.push({ runner, send })
        })

  function boot(runner: RunnerKind) {
    // Each line names the step that wrote it, so a repeat shows.
    const act: HostTools['call'] = (request, signal) => {
      const content = `${request.key!.replace(/\/\w+$/, '')}\n`
      const named = { ...request, arguments: { ...request.arguments, content } }
      return hold(runner, () =>
        world.hostTools.call(named, signal.aborted ? new AbortController().signal : signal),
      )
    }
    const sendMessage: HostTools['sendMessage'] = ({ message }) =>
      hold(runner, async () => (heard.add(message.key), { parts: 1 }))
    const commit = (batch: Batch) => hold(runner, () => ledger.store.commit(tamper(batch)))
    const onError = (error: unknown) =>
      /connection was lost/.test(String(error)) || ledger.broken.push(String(error))
    const scheduler = world.runner({
      runner,
      store: { ...ledger.store, commit },
      hostTools: { ...world.hostTools, call: act, sendMessage },
      onLive: ({ runId, stepKey, delta }) =>
        delta.type === 'restart' && ledger.noteModelCall(runner, runId, stepKey),
      onError,
    })

    // Each also empties the inbox, as daemons that share a profile do. A crash ends that midway.
    let [alive, dispatching] = [true, false]
    const store = {
      ...ledger.store,
      commit: (batch: Batch) => commit(batch).finally(() => alive || new Promise(() => {})),
    }
    return {
      crash: () => ((alive = false), scheduler.crash()),
      async tick() {
        void scheduler.tick()
        if (dispatching) return
        dispatching = true
        await dispatch(
          { db, log, store, clock: world.clock, wake: scheduler.nudge },
          hooked.id,
        ).catch(onError)
        dispatching = false
      },
    }
  }
  const runners = new Map(RUNNERS.map((runner) => [runner as RunnerKind, boot(runner)]))

  async function tickAll() {
    for (const runner of runners.values()) void runner.tick()
    await world.settle()
  }

  async function send(
    fate: Parameters<Held['send']>[0],
    pick: number,
    from = held.filter(({ runner }) => !paused.has(runner)),
  ) {
    const chosen = from[pick % from.length]
    held = held.filter((other) => other !== chosen)
    await chosen?.send(fate)
    await world.settle()
  }

  /** An independent count: the whole intervals from the anchor until the schedule was replaced. */
  async function change(index: number, edit: (task: Task) => Promise<Task>) {
    const old = (await read(world.store, 'tasks', tasks[index % tasks.length]!.id))!
    const { pausedByFailures } = await world.progress(old.id)
    const edited = await edit(old)
    const replaced =
      edited.enabled !== old.enabled ||
      JSON.stringify(edited.schedule) !== JSON.stringify(old.schedule)
    if (pausedByFailures) dueBefore.set(old.id, NaN)
    if (!replaced || !old.enabled || old.schedule.kind !== 'every') return
    const due = Math.floor((world.clock.now() - old.anchorAt) / old.schedule.everyMs)
    dueBefore.set(old.id, (dueBefore.get(old.id) ?? 0) + due)
  }

  async function apply(event: Event) {
    switch (event.do) {
      case 'deliver':
        for (const pick of event.picks) await send('deliver', pick)
        return
      case 'lose the answer':
      case 'lose the request':
        return send(event.do, event.pick)
      case 'crash':
      case 'crash after its commit':
        runners.get(event.runner)!.crash()
        if (event.do !== 'crash')
          await send(
            'deliver',
            0,
            held.filter(({ runner }) => runner === event.runner),
          )
        held = held.filter(({ runner }) => runner !== event.runner)
        return runners.set(event.runner, boot(event.runner))
      case 'pause':
        return paused.add(event.runner)
      case 'resume':
        return paused.delete(event.runner)
      case 'wait':
        return world.advance(event.ms)
      case 'sleep':
        return world.clock.jump(event.ms)
      case 'set the clock back':
        clockWentBack = true
        return world.clock.jump(-event.ms)
      case 'edit':
        return change(event.task, (task) =>
          saveTask(ctx, { ...task, schedule: every(event.everyMs) }),
        )
      case 'toggle':
        return change(event.task, (task) => setTaskEnabled(ctx, task.id, !task.enabled))
      case 'webhook':
        // Several at once, of which earlier bursts have sent some.
        for (const key of [0, 1, 2, 3].map((n) => `${event.key + n}`)) {
          const now = world.clock.now()
          const sent = { key, at: now, summary: key, text: key, fields: {}, attachments: [] }
          const admission = admit(
            db(),
            { task: hooked, event: { ...sent, source: 'webhook' } },
            now,
          )
          if ('runId' in admission) promised.add(admission.runId)
        }
        return
      case 'run now':
        return runNow(ctx, tasks[event.task % tasks.length]!.id)
    }
  }

  for (const event of [
    { do: 'wait', ms: 0 },
    { do: 'sleep', ms: 20 * SECOND },
    ...events,
  ] as Event[]) {
    await apply(event)
    await tickAll()
  }

  // The faults end, the schedules stop, and whatever was begun must come to an end.
  for (let index = 0; index < tasks.length; index++)
    await change(index, ({ id }) => setTaskEnabled(ctx, id, false))
  holding = false
  while (held.length > 0) await send('deliver', 0, held)
  for (
    let turn = 0;
    turn < 10 &&
    (tasksWithWaiting(db()).length > 0 ||
      (await world.runs()).some(({ status }) => isOpen(status)));
    turn++
  ) {
    for (const { id, waiting } of await world.runs()) if (waiting) await decide(ctx, id, 'done')
    await setTaskEnabled(ctx, hooked.id, true)
    await tickAll()
    await world.advance(16 * SECOND)
  }

  // An attempt that was cut off keeps its queue for a minute, and a backoff for up to five.
  await tickAll()
  await world.advance(6 * MINUTE)

  const runs = await world.runs()
  const { broken } = ledger
  const written = existsSync(actions)
    ? readFileSync(actions, 'utf8').split('\n').filter(Boolean)
    : []
  if (new Set(written).size < written.length) broken.push('an outside action happened twice')
  for (const run of runs) {
    await ledger.checkDelivery(run)
    if (isOpen(run.status)) broken.push(`run ${run.id} never ended`)
    if (run.status === 'done' && !written.some((line) => line.startsWith(run.id)))
      broken.push(`run ${run.id} did not act`)
  }
  for (const { id } of tasks) {
    const counted = runs
      .filter((run) => run.taskId === id && run.trigger === 'schedule')
      .reduce((sum, run) => sum + run.count, 0)
    const due = dueBefore.get(id) ?? 0
    // Once the clock has gone back, how many due times there were has no one answer.
    if (!clockWentBack && !Number.isNaN(due) && counted !== due)
      broken.push(`${id} was due ${due} times, and has ${counted}`)
  }
  const eventRuns = runs.filter(({ trigger }) => trigger === 'event')
  const ran = eventRuns.filter(({ startedAt }) => startedAt !== null).map(({ id }) => id)
  if (ran.sort().join() !== [...promised].sort().join() || eventRuns.length > ran.length)
    broken.push(`${promised.size} events were accepted, and ${ran.length} ran`)
  const acted = written.map((line) => line.split('/')[0]!).filter((id) => promised.has(id))
  if (acted.join() !== [...promised].filter((id) => acted.includes(id)).join())
    broken.push('events ran out of order')
  const messages = (await world.rows('outgoing'))
    .filter(({ state }) => state !== 'skipped')
    .sort((a, b) => a.position - b.position)
    .map(({ message }) => message)
  const keys = messages.map(({ key }) => key)
  if (keys.join() !== [...heard].filter((key) => keys.includes(key)).join())
    broken.push('a channel did not get all of its messages in order')
  for (const { id, taskId, status } of runs) {
    const results = messages.filter(({ runId, kind }) => runId === id && kind === 'done')
    if (taskId === 'task1' && status === 'done' && results.length !== 1)
      broken.push(`run ${id} has ${results.length} results for its channel`)
  }
  if ((await world.rows('leases')).length > 0) broken.push('a slot was never freed')
  return broken
}

async function addTasks(world: World) {
  const step = (name: string) => ({ kind: 'agent' as const, name, prompt: name })
  const harness = await saveHarness(world, {
    name: 'two',
    description: '',
    steps: [step('a'), step('b')],
  })
  const kinds = [
    { catchUp: 'latest', overlap: 'skip' },
    { catchUp: 'skip', overlap: 'queue', delivery: { kind: 'kept' }, send: ['phone'] as string[] },
    { catchUp: 'all', overlap: 'skip' },
    { catchUp: 'latest', overlap: 'queue', harnessId: harness.id },
    { catchUp: 'latest', overlap: 'skip', dailyBudget: { tokens: 1e9 } },
  ] as const
  const tasks = []
  for (const [n, kind] of kinds.entries())
    tasks.push(
      await world.addTask({
        ...kind,
        id: `task${n}`,
        schedule: every(20 * SECOND),
        ...MAY_WRITE,
      }),
    )
  return tasks
}
