// A daemon in this process, on the real clock, for channels that answer back.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { vi, type TestContext } from 'vitest'
import { allowFolder } from '@core/api/calls'
import { createHostTools } from '@core/api/tools'
import { addChannel } from '@core/delivery/channels/manage'
import { createModels } from '@core/llm'
import { createScheduler } from '@core/runner/scheduler'
import type { Table } from '@core/schema'
import { list, read } from '@core/store/transact'
import { newDraft, type TaskDraft } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { systemClock as clock } from '@core/util/clock'
import { openHost } from '@host/host'
import { startEvents } from '@host/listeners'
import { tempFolder } from '../support/folder'
import { startProvider, type Script } from '../support/provider'
import { buttonsOf, startTelegram } from '../support/telegram'

export const until = <T>(check: () => T | Promise<T>) =>
  vi.waitUntil(check, { timeout: 25_000, interval: 20 })

export async function openDaemon({ onTestFinished }: TestContext, script?: Script) {
  const root = tempFolder(onTestFinished)
  const provider = await startProvider(script)
  const log: string[] = []
  const write = (line: string) => void log.push(line)
  const dialogs = { answer: false, shown: [] as string[] }
  const host = await openHost({
    ...{ home: join(root, 'home'), env: provider.env, holder: 'daemon' },
    log: { info: write, warn: write, error: write },
    confirm: async (question) => (dialogs.shown.push(question), dialogs.answer),
    openExternal: async () => {},
  })
  const ctx = { store: host.store, clock, hostFetch: host.fetch }
  mkdirSync(join(root, 'files'))
  const folder = await allowFolder(host.fetch, join(root, 'files'))
  const errors: unknown[] = []
  const scheduler = createScheduler({
    ...{ ...ctx, runner: 'daemon', isPreferred: () => true },
    ...{ models: createModels(ctx), hostTools: createHostTools(host.fetch) },
    onError: (error) => errors.push(error),
  })
  const ticking = setInterval(scheduler.tick, 100)
  const listen = () => startEvents(host, { wake: scheduler.nudge })
  let events = listen()
  onTestFinished(async () => {
    clearInterval(ticking)
    await events.close()
    await scheduler.close()
    await provider.close()
    await host.close()
    if (errors.length > 0) throw errors[0]
  })

  const run = async (id: string) => (await read(ctx.store, 'runs', id))!
  return {
    ...{ ...ctx, host, provider, folder, log, dialogs, run },
    /** As a page reaches the host. */
    page: {
      ...ctx,
      hostFetch: (path: string, init?: RequestInit) =>
        host.handle(new Request(`http://zod${path}`, init)),
    },
    rows: <T extends Table>(table: T) => list(ctx.store, { table, index: 'id' }),
    addTask: (given: Partial<TaskDraft> = {}) =>
      saveTask(
        ctx,
        newDraft({ name: 'Brief', prompt: 'Report.', schedule: { kind: 'manual' }, ...given }),
      ),
    ended: (id: string) =>
      until(async () => {
        const found = await run(id)
        return found.finishedAt !== null && found
      }),
    /** Stops the listeners, does `meanwhile`, and starts them again. */
    async restartListeners(meanwhile?: () => unknown) {
      await events.close()
      await meanwhile?.()
      events = listen()
      await events.started
    },
  }
}

/** A daemon with a Telegram bot as its default channel. */
export async function openBot(
  context: TestContext,
  script?: Script,
  { paired = true, fromPage = false } = {},
) {
  const telegram = await startTelegram()
  context.onTestFinished(telegram.close)
  const daemon = await openDaemon(context, script)
  const input = { token: telegram.token, 'api-root': telegram.origin }
  const setup = { kind: 'telegram', isDefault: true, input } as const
  const { extra } = await addChannel(fromPage ? daemon.page : daemon, setup)
  await daemon.restartListeners()

  let position = 0
  /** The bot's next message that the test has not looked at. */
  const next = async () => (await until(() => telegram.sent[position]), telegram.sent[position++]!)
  const bot = {
    ...{ ...daemon, telegram, next, code: String(extra!.pairingCode) },
    /** Sends a message, and gives the text of the answer. */
    ask: async (...message: Parameters<typeof telegram.say>) => (
      telegram.say(...message),
      (await next()).text
    ),
    /** Presses a button, and gives the toast. */
    async press(...button: Parameters<typeof telegram.press>) {
      const count = telegram.toasts.length
      telegram.press(...button)
      return until(() => telegram.toasts[count])
    },
    /** The last line of an approval, once it has lost its buttons. */
    async verdict(message: Parameters<typeof buttonsOf>[0]) {
      await until(() => !message.reply_markup)
      return message.text.split('\n').at(-1)
    },
  }
  if (paired) await bot.ask(`/start ${bot.code}`)
  return bot
}
