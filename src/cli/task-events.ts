// The parts of `zod task` that are about events: input, a webhook's secret, and the last events.
import { basename } from 'node:path'
import { lastEvents, type RunInput } from '@core/actions/events'
import { readAttachment } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { Hook } from '@core/api/events'
import type { Attachment, Task } from '@core/schema'
import { sleep } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { formatDate, plural } from '@core/util/format'
import { checkAttachmentSize, MAX_ATTACHMENT_BYTES } from '@core/util/limits'
import type { Cli, Result } from './action'
import { fullPath, readBytes } from './files'
import { facts, statusCell, table } from './output/table'
import { inline, iso, note } from './output/text'

const STDIN = '-'
const STDIN_NAME = 'standard input'
/** A running Zod looks for new tasks once a second. */
const LISTENER_WAIT_MS = 4_000
const POLL_MS = 50

async function readStandardInput(): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_ATTACHMENT_BYTES)
      throw new InputError(`Standard input is over the limit of ${MAX_ATTACHMENT_BYTES / 1e6} MB.`)
    chunks.push(chunk)
  }
  if (bytes === 0) throw new InputError('Standard input is empty.')
  return Buffer.concat(chunks)
}

/** `-` is standard input. */
export async function readAttachments({ hostFetch }: Cli, paths: string[]): Promise<Attachment[]> {
  const attachments: Attachment[] = []
  for (const path of paths) {
    const file =
      path === STDIN
        ? new File([await readStandardInput()], STDIN_NAME)
        : new File(
            [await readBytes(path, (size) => checkAttachmentSize(path, size))],
            basename(path),
          )
    attachments.push(await readAttachment(hostFetch, file))
  }
  for (const said of attachments.flatMap(({ notes = [] }) => notes)) note(inline(said))
  return attachments
}

export interface InputFlags {
  input?: string
  file?: string[]
  field?: string[]
}

export async function readInput(
  cli: Cli,
  { input, file = [], field = [] }: InputFlags,
): Promise<RunInput> {
  if ([input, ...file].filter((name) => name === STDIN).length > 1)
    throw new InputError('Standard input can be read only once. Give "-" to one flag.')
  // An unset shell variable must not start a run that lacks its input.
  if (input?.trim() === '') throw new InputError('--input is empty.')
  const { decodeText, rawText } = await import('@host/readers/text')
  const piped = input === STDIN ? await readStandardInput() : undefined
  const text = piped ? decodeText(piped, 'Standard input').replace(/\n$/, '') : input
  const raw = piped && rawText(piped, text ?? '')
  const [first = STDIN] = file
  const ofFile = first !== STDIN && { path: fullPath(first, process.cwd()), name: basename(first) }
  const fields = { ...ofFile, ...Object.fromEntries(field.map(parseField)) }
  return { text, ...raw, fields, attachments: await readAttachments(cli, file) }
}

function parseField(text: string): [string, string] {
  const [, name, value = ''] = /^([\w-]+)=(.*)$/s.exec(text) ?? []
  if (!name) throw new InputError(`--field: write "${text}" as NAME=VALUE.`)
  return [name, value]
}

/** Waits for a running Zod to open its port, so that a script can send a webhook at once. */
async function hookOf(cli: Cli, task: Task): Promise<Hook> {
  const isComing = task.enabled && (await cli.hasRunner())
  for (let waitedMs = 0; ; waitedMs += POLL_MS) {
    const hook = await callHost(cli.hostFetch, 'GET /api/hooks/task', { taskId: task.id })
    if (!isComing || hook.isListening || hook.problem || waitedMs >= LISTENER_WAIT_MS) return hook
    await sleep(cli.clock, POLL_MS)
  }
}

/** Adds a webhook task's address to a result, and a secret if it has none or `replace` is set. */
export async function withHook(
  cli: Cli,
  task: Task,
  result: Result,
  { replace = false } = {},
): Promise<Result> {
  if (task.schedule.kind !== 'webhook') return result
  const { path, url, hasSecret, problem } = await hookOf(cli, task)
  const secret =
    hasSecret && !replace
      ? undefined
      : await callHost(cli.hostFetch, 'POST /api/hooks/secret', { taskId: task.id })
  if (problem) note(inline(problem))
  return {
    ...result,
    json: { ...(result.json as object), hook: { path, url, secret } },
    text: () => `${result.text()}\n\n${facts({ 'POST to': url, Secret: secret })}`,
    after() {
      result.after?.()
      if (secret)
        note('The secret is shown only now. Send it as a Bearer token, or sign the body with it.')
    },
  }
}

export function replaceSecret(cli: Cli, task: Task): Promise<Result> {
  if (task.schedule.kind !== 'webhook')
    throw new InputError(`"${task.name}" does not start on a webhook, so it has no secret.`)
  const text = (): string => inline(`"${task.name}" has a new secret. No earlier one works.`)
  return withHook(cli, task, { json: { id: task.id, name: task.name }, text }, { replace: true })
}

export async function listEvents(cli: Cli, task: Task): Promise<Result> {
  const { queued, events } = await lastEvents(cli, task.id)
  return {
    json: { queued, events: events.map((event) => ({ ...event, at: iso(event.at) })) },
    text: () =>
      table(
        ['when', 'status', 'run', 'event', 'why'],
        events.map(({ at, status, runId, summary, reason }) => [
          formatDate(at, cli.clock.now()),
          status === 'filtered' || status === 'refused' ? status : statusCell(status),
          runId ?? '',
          summary,
          reason ?? '',
        ]),
        'No events yet. `zod task run TASK --input TEXT` sends a test.',
      ),
    after: () => queued > 0 && note(`${plural(queued, 'event')} in the queue.`),
  }
}
