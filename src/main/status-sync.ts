import { nativeTheme, powerSaveBlocker } from 'electron'
import type { Store } from '@core/store/port'
import { log } from './log'
import { launchesAtLogin } from './login-item'
import { showNotices } from './notifications'
import { readOverview, type Overview } from './overview'
import type { Runner } from './runner'
import { createTray } from './tray'
import type { TrayActions } from './tray-menu'

/** Keeps all that main shows or decides in step with the store. */
export interface StatusSync {
  /** Reads the store now, or after a short pause if it has just done so. */
  refreshSoon(): void
  /** Reads the store if something has changed with time alone, such as a pause ending or the clock going back. */
  tick(): void
  stop(): void
}

interface Options {
  store: Store
  runner: Runner
  actions: TrayActions
  isAlwaysOn(settings: Overview['settings']): boolean
}

const MIN_INTERVAL_MS = 300
const RETRY_MS = 5_000
const GATHER_MS = 3_000
/** Catching up starts a burst of runs, which get one notification together. */
const CATCH_UP_MS = 90_000

export function createStatusSync({ store, runner, actions, isAlwaysOn }: Options): StatusSync {
  const showInTray = createTray(actions)
  let isRefreshing = false
  let stale = false
  let stopped = false
  let refreshAt = Infinity
  let refreshedAt = 0
  let blocker: number | undefined

  /** This also stops the system from sleeping, so it is held only during a run. */
  function stayAwake(needed: boolean): void {
    if (needed) blocker ??= powerSaveBlocker.start('prevent-app-suspension')
    else if (blocker !== undefined) blocker = void powerSaveBlocker.stop(blocker)
  }

  async function refresh(): Promise<void> {
    const overview = await readOverview(store)
    const alwaysOn = isAlwaysOn(overview.settings)
    runner.setOn(alwaysOn)
    nativeTheme.themeSource = overview.settings.theme
    stayAwake(overview.running > 0)
    showInTray({ ...overview, alwaysOn, launchesAtLogin: launchesAtLogin() })

    const gatherMs = Math.max(GATHER_MS, runner.wokeAt() + CATCH_UP_MS - Date.now())
    const noticesAt = await showNotices({ store, overview, gatherMs, open: actions.open })
    const resumeAt = overview.paused ? overview.settings.pausedUntil : null
    refreshAt = Math.min(noticesAt ?? Infinity, resumeAt ?? Infinity)
  }

  function refreshSoon(): void {
    stale = isRefreshing
    if (isRefreshing || stopped) return
    isRefreshing = true
    refreshedAt = Date.now()
    void refresh()
      .catch((error) => {
        log.error(error)
        refreshAt = Date.now() + RETRY_MS
      })
      .then(() => setTimeout(rest, MIN_INTERVAL_MS))
  }

  function rest(): void {
    isRefreshing = false
    if (stale) refreshSoon()
  }

  return {
    refreshSoon,
    stop: () => void (stopped = true),
    tick() {
      const now = Date.now()
      if (now >= refreshAt || now < refreshedAt) refreshSoon()
    },
  }
}
