// How a run's event reaches its work: as data, and never as part of a command line.
import { eventText, INPUT } from '../harness/event-values'
import { RunFailure, type RunContext } from '../runs/context'
import type { Attachment, RunEvent } from '../schema'
import { read } from '../store/transact'
import { clip } from '../util/text'
import { textFile } from './prompt'

/** A system refuses to start a program whose environment is too large. */
const MAX_VARIABLE_LENGTH = 8_000

const NAMES: Record<RunEvent['source'], string> = {
  manual: 'Input',
  webhook: 'The webhook that started this run',
  file: 'The file that started this run',
  mail: 'The mail that started this run',
}

export async function readEvent({ store, run }: RunContext): Promise<RunEvent | undefined> {
  const event = run.event && (await read(store, 'events', run.id))
  if (run.event && !event)
    throw new RunFailure('The event that started this run is no longer kept.')
  return event
}

/**
 * What the user typed is a harness's `{{input}}`, and fills that in a plain prompt. Any other text
 * of an event is an attachment.
 */
export function withEvent(
  { prompt, harness }: RunContext['plan'],
  event: RunEvent | undefined,
): { prompt: string; attachments: Attachment[] } {
  if (!event) return { prompt, attachments: [] }
  const { source, text, attachments } = event
  if (source === 'manual' && (harness || prompt.match(INPUT))) {
    const names = attachments.map(({ name }) => name).join(', ')
    const filled = harness ? text || prompt || names : prompt.replace(INPUT, () => text || names)
    return { prompt: filled, attachments }
  }
  const whole = eventText(event)
  return {
    prompt,
    attachments: [...(whole ? [textFile(NAMES[source], whole)] : []), ...attachments],
  }
}

/** `read` and `wc -l` miss a last line that has no end. */
export const withLineEnd = (text: string): string =>
  text && !text.endsWith('\n') ? `${text}\n` : text

/**
 * For a command. A webhook's body or the user's input goes byte for byte, unless files come with it.
 * `inputs` are a watch's change or the result of the task before.
 */
export function standardInput(inputs: Attachment[], event: RunEvent | undefined): string {
  const sent = event?.raw ?? event?.text ?? ''
  const parts = [...inputs, ...(sent ? [textFile('', sent)] : []), ...(event?.attachments ?? [])]
  const texts = parts.flatMap((part) => (part.kind === 'text' ? part.text : []))
  const isExact = sent && texts.length === 1 && event?.source !== 'mail'
  return isExact ? sent : withLineEnd(texts.join('\n\n'))
}

/** For the user: what was left out of the event's files, or why its file is not attached. */
export const eventNotes = (event: RunEvent | undefined): string[] => [
  ...(event?.source === 'file' && event.fields.problem ? [event.fields.problem] : []),
  ...(event?.attachments.flatMap(({ notes }) => notes ?? []) ?? []),
]

/** For a command's environment: `ZOD_EVENT_KEY`, and one for each field, such as `ZOD_EVENT_PATH`. */
export function eventVariables({ source, key, fields }: RunEvent): Record<string, string> {
  return Object.fromEntries(
    Object.entries({ ...fields, source, key }).map(([name, value]) => [
      `ZOD_EVENT_${name.toUpperCase().replace(/[^A-Z0-9]/g, '_')}`,
      clip(value.replaceAll('\0', ''), MAX_VARIABLE_LENGTH),
    ]),
  )
}
