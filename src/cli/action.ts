import type { Command } from 'commander'
import { isPaused, readSettings } from '@core/store/settings'
import { systemClock, type Clock } from '@core/util/clock'
import type { HostOptions, Logger } from '@host/base/context'
import { defaultHome } from '@host/base/paths'
import { connect } from '@host/connect'
import type { Connection } from '@host/profile/socket-client'
import { agrees } from './output/question'
import { note, printJson } from './output/text'
import { networkOf } from './proxy'

/** What a command works with. */
export interface Cli extends Connection {
  clock: Clock
  home: string
  json: boolean
}

export interface Result {
  json: unknown
  /** Made only when it is shown. Untrusted parts must have been made printable. */
  text(): string
  /** Remarks for a person, which follow the text. */
  after?(): void
  /** Gives exit status 1. */
  failed?: boolean
}

export function hostOptions(log: Logger): HostOptions {
  return {
    home: defaultHome(process.env),
    env: process.env,
    log,
    ...networkOf(process.env),
    confirm: (question, detail) => agrees(`${detail}\n${question}`),
    openExternal: async (url) => note(`Open this address to go on: ${url}`),
  }
}

/** Opens the profile for `work`, prints its result, and closes. Nothing opens until it is used. */
export function action<Args extends unknown[]>(
  work: (cli: Cli, ...args: Args) => Promise<Result>,
): (this: Command, ...args: unknown[]) => Promise<void> {
  return async function (...args) {
    const { json = false } = this.optsWithGlobals<{ json?: boolean }>()
    const options = hostOptions({ info: () => {}, warn: note, error: note })
    const connection = await connect(options)
    try {
      const cli = { ...connection, clock: systemClock, home: options.home, json }
      print(await work(cli, ...(args as Args)), json)
    } finally {
      await connection.close()
    }
  }
}

export function print(result: Result, json: boolean): void {
  if (result.failed) process.exitCode = 1
  if (json) return printJson(result.json)
  const text = result.text()
  if (text) console.log(text)
  result.after?.()
}

export async function noteIfPaused({ store, clock }: Cli): Promise<void> {
  if (isPaused(await readSettings(store), clock.now()))
    note('All tasks are paused. `zod resume` ends that.')
}

export async function noteIfNothingRuns(cli: Cli): Promise<void> {
  await noteIfPaused(cli)
  if (await cli.hasRunner()) return
  const cure = cli.via === 'sqlite' ? 'Start `zod daemon`, or open the app.' : 'Open the app.'
  note(`Nothing is running that would fire tasks. ${cure}`)
}
