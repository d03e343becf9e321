// The browsers that are connected: what they may call, and what they are told.
import { statfsSync, statSync } from 'node:fs'
import { createBirpc } from 'birpc'
import type { WebSocket } from 'ws'
import type { Scheduler } from '@core/runner/scheduler'
import type { PageCalls, ServerCalls, ServerEvent, ServerStatus } from '@core/runner/thin-client'
import type { LiveEvent } from '@core/runs/context'
import { createLiveLog } from '@core/runs/live'
import { isOpen, type Run } from '@core/schema'
import type { Change } from '@core/store/archive'
import { RPC_CODEC } from '@core/store/remote'
import { MINUTE_MS } from '@core/util/clock'
import { archivePath } from '@host/base/paths'
import type { Host } from '@host/host'
import { createInterest, followStore, type Interest } from './changes'
import { createConfirmations } from './confirmations'
import { idOf, type DeviceKey, type Devices } from './devices'
import { commitOnce } from './receipts'
import { relaySignIn } from './sign-in'

/** How soon a change or a revocation by another process is noticed. */
const POLL_MS = 250
const LIVE_BATCH_MS = 40
/** A phone that sleeps reads nothing. Past this, its connection is ended, and it starts afresh. */
const MAX_UNSENT_BYTES = 100_000_000

export interface Daemon {
  host: Host
  scheduler: Scheduler
  lastTickAt(): number | null
  onError(error: unknown): void
}

export interface Browsers {
  connect(socket: WebSocket, device: DeviceKey): void
  /** Calls `end` if the device is revoked. Returns a function that stops watching. */
  whileOpen(device: DeviceKey, end: () => void): () => void
  tell(event: ServerEvent): void
  publishLive(event: LiveEvent): void
  confirm(question: string, detail: string, signal?: AbortSignal): Promise<boolean>
  openExternal(url: string): Promise<void>
  close(): void
}

const runsIn = (changes: Change[]): { id: string; run: Run | null }[] =>
  changes.flatMap(({ table, id, value }) => (table === 'runs' ? { id, run: value as Run } : []))

export function createBrowsers(
  { host, scheduler, lastTickAt, onError }: Daemon,
  devices: Devices,
  facts: Pick<ServerStatus, 'build' | 'url' | 'version'>,
): Browsers {
  const { store } = host
  const { home, log } = host.context
  const startedAt = Date.now()
  const listeners = new Set<(event: ServerEvent) => void>()
  const watched = new Set<{ device: DeviceKey; end(): void }>()
  const liveLog = createLiveLog()
  const unsentLive: LiveEvent[] = []
  let polling: NodeJS.Timeout | undefined
  let signInUrl: string | undefined

  const tell = (event: ServerEvent): void => listeners.forEach((listener) => listener(event))
  const isPaired = (device: DeviceKey): boolean => devices.pairingOf(device) === 'paired'

  const confirmations = createConfirmations(home, (added) => {
    if (added) log.info(`A device asks: ${added.question} To answer: zod confirm ${added.code}`)
    tell({ type: 'confirmations', pending: confirmations.pending() })
  })

  function sendLive(): void {
    const events = unsentLive.splice(0)
    if (events.length > 0) tell({ type: 'live', events })
  }

  const findForeignChanges = followStore(host, (event) => {
    // Text that came after the end of its run would stay in the page.
    sendLive()
    for (const { id, run } of event.type === 'changes' ? runsIn(event.changes) : [])
      if (!run || !isOpen(run.status)) liveLog.forget(id)
    tell(event)
  })

  function poll(): void {
    for (const { device, end } of watched) if (!isPaired(device)) end()
    try {
      findForeignChanges()
    } catch (error) {
      onError(error)
    }
  }

  function markSeen(device: DeviceKey): void {
    try {
      devices.markSeen(device)
    } catch (error) {
      onError(error)
    }
  }

  function whileOpen(device: DeviceKey, end: () => void): () => void {
    const entry = { device, end }
    watched.add(entry)
    polling ??= setInterval(poll, POLL_MS)
    return () => {
      watched.delete(entry)
      if (watched.size > 0) return
      clearInterval(polling)
      polling = undefined
    }
  }

  function callsFor(device: DeviceKey, noteScan: Interest['note']): ServerCalls {
    return {
      get: (table, id) => store.get(table, id),
      scan(scan) {
        noteScan(scan)
        return store.scan(scan)
      },
      async commit(batch, id) {
        const committed = await commitOnce(store, batch, id, Date.now())
        if (!committed) return false
        // Without waiting for the page to ask, since a phone may be put away at once.
        for (const { run } of runsIn(batch.writes))
          if (run?.trigger === 'chat' && run.status === 'queued')
            scheduler.start(run.id).catch(onError)
        scheduler.nudge()
        return committed
      },
      start: scheduler.start,
      stop: scheduler.stop,
      async status() {
        findForeignChanges()
        return {
          ...{ ...facts, home, startedAt, now: Date.now(), deviceId: idOf(device) },
          lastTickAt: lastTickAt(),
          nextWakeAt: scheduler.nextWakeAt(),
          isWorking: scheduler.isWorking(),
        }
      },
      async space() {
        const { bavail, bsize } = statfsSync(home)
        return { freeBytes: bavail * bsize, profileBytes: statSync(archivePath(home)).size }
      },
      devices: async () => devices.list(),
      invite: async () => devices.invite(facts.url, device),
      async revoke(id) {
        // The call may be a repeat.
        if (devices.list().some((each) => each.id === id))
          log.info(`The device "${devices.revoke(id).name}" was revoked.`)
      },
      decline: async (code) => confirmations.decline(code),
      finishSignIn: (address) => relaySignIn(signInUrl, address),
    }
  }

  function connect(socket: WebSocket, device: DeviceKey): void {
    const end = (): void => socket.terminate()
    const interest = createInterest()
    // The pairing is checked for each message, in both directions.
    const rpc = createBirpc<PageCalls, ServerCalls>(callsFor(device, interest.note), {
      ...RPC_CODEC,
      post: (message: string) => (isPaired(device) ? socket.send(message) : end()),
      on: (hear) => socket.on('message', (data) => (isPaired(device) ? hear(String(data)) : end())),
      eventNames: ['hear'],
      onGeneralError: () => true,
    })

    function listener(event: ServerEvent): void {
      if (socket.bufferedAmount > MAX_UNSENT_BYTES) return end()
      if (event.type !== 'changes') return void rpc.hear(event)
      const changes = event.changes.filter(interest.covers)
      if (changes.length > 0) void rpc.hear({ ...event, changes })
    }

    // Both come first, or this page would get the same text twice, and read its rows twice.
    sendLive()
    poll()
    listeners.add(listener)
    const unwatch = whileOpen(device, end)
    const seeing = setInterval(markSeen, MINUTE_MS, device)
    markSeen(device)
    socket.on('error', end).on('close', () => {
      listeners.delete(listener)
      unwatch()
      clearInterval(seeing)
    })
    listener({ type: 'live', events: liveLog.replay() })
    listener({ type: 'confirmations', pending: confirmations.pending() })
  }

  return {
    connect,
    whileOpen,
    tell,
    confirm: confirmations.confirm,
    publishLive(event) {
      liveLog.add(event)
      if (unsentLive.push(event) === 1) setTimeout(sendLive, LIVE_BATCH_MS)
    },
    openExternal: async (url) => tell({ type: 'sign-in', url: (signInUrl = url) }),
    close() {
      for (const { end } of watched) end()
      clearInterval(polling)
      confirmations.close()
    },
  }
}
