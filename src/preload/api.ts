import type { LiveEvent } from '@core/runs/context'
import type { Destination } from '@core/schema/destination'

export interface DesktopStatus {
  /** The setting, or a start with `--hidden`. */
  alwaysOn: boolean
  /** When main last looked for work. Null while it is not a runner. */
  lastTickAt: number | null
  nextWakeAt: number | null
  /** Null when another program has the keys. */
  quickAskShortcut: string | null
  /** Why the system did not show the last notification. */
  notificationFailure: string | null
  /** macOS launches Zod at login only once the user has allowed it in System Settings. */
  loginNeedsApproval: boolean
  logFile: string
  version: string
  /** Where an installed app keeps the `zod` command. */
  command: string | null
  /** The build names a place to look for newer releases. */
  canCheckForUpdate: boolean
}

export interface Release {
  version: string
  /** The page to download it from. */
  url: string
}

/** All that a page may ask of main. Main and the preload are both typed from this. */
export interface Requests {
  status(): Promise<DesktopStatus>
  setAlwaysOn(on: boolean): Promise<void>
  launchesAtLogin(): Promise<boolean>
  setLaunchAtLogin(on: boolean): Promise<void>
  showLog(): Promise<void>
  /** Null if this is the latest. Nothing is downloaded. */
  checkForUpdate(): Promise<Release | null>
  /** Starts a chat and opens the window on it. */
  quickAsk(text: string): Promise<void>
}

/** `window.zod`, which a browser does not have. */
export interface Desktop extends Requests {
  platform: string
  /** A destination that arrived before the listener is given to it at once. */
  onNavigate(listener: (destination: Destination) => void): void
}

/** What main tells the page's runner and the worker's. */
export type Order = { type: 'suspend'; untilMs: number } | { type: 'requeue' }

/** What the bridge page does for main, besides serving the store. */
export interface BridgeCalls {
  /** Resolves when this store owns the profile and may be used. */
  ready(): Promise<void>
  /** Resolves when the archive has every commit. */
  flush(): Promise<void>
  order(order: Order): void
  live(event: LiveEvent): void
}

export interface BridgeEvents {
  /** The page or the worker has committed. */
  changed(): void
}

/** Messages from main, by channel. */
export interface ToPage {
  navigate: [destination: Destination]
  /** Carries two ports, on which the bridge page serves the store and `BridgeCalls`. */
  bridge: []
}

declare global {
  interface Window {
    zod?: Desktop
  }
}
