import type { Database } from 'better-sqlite3'
import type { Store } from '@core/store/port'

export type Logger = Record<'info' | 'warn' | 'error', (message: string) => void>

export interface Cipher {
  encrypt(text: string): Promise<Uint8Array>
  decrypt(bytes: Uint8Array): Promise<string>
  /** Its key is no secret, so it is used only to open what it encrypted earlier. */
  isPublic?: boolean
}

/** The part of a child process that Node's and Electron's have in common. */
export interface Subprocess {
  stderr: NodeJS.ReadableStream | null
  send(message: object): void
  kill(): void
  onMessage(listener: (message: unknown) => void): void
  /** `how` is its signal or its exit status, in words. */
  onExit(listener: (how: string) => void): void
  /** Whether it keeps this process from exiting, as it does at first. */
  keepAlive?(wanted: boolean): void
}

/** Runs a page in isolation and returns its HTML. All that the page asks for goes to `fetch`. */
export type DrawPage = (
  url: string,
  fetch: (request: Request) => Promise<Response>,
  signal: AbortSignal,
) => Promise<string>

/** What the app, the daemon or a command provides to the host. */
export interface HostOptions {
  /** The profile's folder. */
  home: string
  env: NodeJS.ProcessEnv
  log: Logger
  /** The keyring, where there is one. */
  cipher?: Cipher
  /** Reaches the outside by the system's proxy, and trusts the system's certificates. */
  fetch?: typeof fetch
  /** Whether `fetch` would reach this address through a proxy. */
  isProxied?(url: URL): Promise<boolean>
  /** Asks the user outside the page, where a script cannot answer. `signal` withdraws the question. */
  confirm(question: string, detail: string, signal?: AbortSignal): Promise<boolean>
  openExternal(url: string): Promise<void>
  pickFolder?(): Promise<string | undefined>
  pickModelFile?(): Promise<string | undefined>
  /** Only the desktop app has it. */
  drawPage?: DrawPage
  /** Runs a script in a new process. The packaged app cannot do that with Node's `fork`. */
  fork?(script: string, args: string[]): Subprocess
}

export type Network = Pick<HostOptions, 'fetch' | 'isProxied'>

export interface Secrets {
  get(name: string): Promise<string | undefined>
  has(name: string): boolean
  /** Null deletes. */
  set(name: string, value: string | null): Promise<void>
  storage: 'keyring' | 'file'
}

export interface HostContext extends HostOptions {
  /** A function, because recovery can replace the file while the host runs. */
  db(): Database
  /** Whichever store owns the profile. */
  store: Store
  secrets: Secrets
  onClose(cleanup: () => Promise<void> | void): void
}
