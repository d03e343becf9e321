import type { MenuItemConstructorOptions as Item } from 'electron'
import { destinationOf } from '@core/delivery/channels/notification'
import { plainLine } from '@core/reply/plain'
import { UNTIL_RESUMED, type Run } from '@core/schema'
import type { Destination } from '@core/schema/destination'
import { DAY_MS, HOUR_MS } from '@core/util/clock'
import { oneLine } from '@core/util/text'
import type { Overview } from './overview'

export interface TrayState extends Overview {
  alwaysOn: boolean
  launchesAtLogin: boolean
}

export interface TrayActions {
  open(destination?: Destination): void
  quickAsk(): void
  runNow(taskId: string): void
  pauseUntil(at: number | null): void
  setAlwaysOn(on: boolean): void
  setLaunchAtLogin(on: boolean): void
}

const SEPARATOR: Item = { type: 'separator' }

export function summaryOf({ waiting, paused, settings, running, unseenFailure }: Overview): string {
  if (waiting.length > 0) return 'Waiting for you'
  if (paused) {
    const until = settings.pausedUntil ?? UNTIL_RESUMED
    return until === UNTIL_RESUMED ? 'Paused' : `Paused until ${when(until)}`
  }
  if (running > 0) return `${running} running`
  return unseenFailure ? 'A run failed' : 'Idle'
}

export function trayMenu(state: TrayState, actions: TrayActions): Item[] {
  const { open, pauseUntil } = actions
  const waiting = state.waiting.map((run) => ({
    label: label(run.title, run.waiting?.asks[0]?.name ?? ''),
    click: () => open({ page: 'inbox' }),
  }))
  const next = state.next.map(({ id, name, dueAt }) => ({
    label: label(name, when(dueAt)),
    submenu: [
      { label: 'Run now', click: () => actions.runNow(id) },
      { label: 'Show task', click: () => open({ drawer: 'task', taskId: id }) },
    ],
  }))
  const manual = state.manual.map(({ id, name, needsInput }) => ({
    label: label(name),
    submenu: [
      ...(needsInput ? [] : [{ label: 'Run now', click: () => actions.runNow(id) }]),
      {
        label: 'Run with input…',
        click: () => open({ drawer: 'task', taskId: id, withInput: true }),
      },
    ],
  }))
  const recent = state.recent.map((run) => ({
    label: label(run.title, resultOf(run)),
    click: () => open(destinationOf({ ...run, runId: run.id })),
  }))
  const pause = [
    { label: 'For an hour', click: () => pauseUntil(Date.now() + HOUR_MS) },
    { label: 'Until resumed', click: () => pauseUntil(UNTIL_RESUMED) },
  ]
  return [
    { label: 'Open', click: () => open() },
    { label: 'Quick ask', click: actions.quickAsk },
    { label: 'New task', click: () => open({ drawer: 'form' }) },
    ...(manual.length > 0 ? [{ label: 'Run', submenu: manual }] : []),
    ...section('Waiting for you', waiting),
    ...section(state.paused ? summaryOf({ ...state, waiting: [] }) : 'Next', next),
    ...section('Recent', recent),
    SEPARATOR,
    state.paused
      ? { label: 'Resume all', click: () => pauseUntil(null) }
      : { label: 'Pause all', submenu: pause },
    toggle('Always-on', state.alwaysOn, actions.setAlwaysOn),
    toggle('Launch at login', state.launchesAtLogin, actions.setLaunchAtLogin),
    SEPARATOR,
    { label: 'Quit', role: 'quit' },
  ]
}

const section = (title: string, items: Item[]): Item[] =>
  items.length > 0 ? [SEPARATOR, { label: title, enabled: false }, ...items] : []

const toggle = (label: string, checked: boolean, set: (on: boolean) => void): Item => ({
  label,
  type: 'checkbox',
  checked,
  click: () => set(!checked),
})

/** A single ampersand would mark a shortcut key and vanish. */
const label = (name: string, detail = ''): string =>
  `${oneLine(name, 32)}${detail && ` · ${oneLine(detail, 40)}`}`.replaceAll('&', '&&')

const resultOf = ({ status, error, reply }: Run): string =>
  status === 'failed' ? `Failed: ${error?.message ?? ''}` : plainLine(reply.slice(0, 2_000))

/** Never "today": the menu may stay as it is past midnight. */
function when(at: number): string {
  const soon = at - Date.now() < 6 * DAY_MS
  const day = soon ? ({ weekday: 'short' } as const) : ({ day: 'numeric', month: 'short' } as const)
  return new Date(at).toLocaleString('en-GB', { ...day, hour: '2-digit', minute: '2-digit' })
}
