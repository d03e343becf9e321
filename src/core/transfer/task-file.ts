import { isScalar, parseDocument, stringify, visit } from 'yaml'
import { InputError, messageOf } from '../util/errors'
import { isObject } from '../util/json'
import type { Provider } from '../schema'
import { fieldsOf, placeOf, plainKey } from './fields'
import { entryOfHarness, harnessFromEntry, type HarnessSpec } from './harness-spec'
import { TASK_KEYS, type Key, type TaskKey, type TaskSpec } from './task-options'
import { within } from './values'

export interface TaskFile {
  harnesses: HarnessSpec[]
  tasks: TaskSpec[]
}

/** Reads YAML, and so JSON too. */
export function readTaskFile(text: string, providers: Provider[]): TaskFile {
  const content = parse(text)
  if (!isObject(content)) {
    throw new InputError('This is neither an export nor a file with "tasks:" or "harnesses:".')
  }
  const fields = fieldsOf(content, ['tasks', 'harnesses'])
  const each = <T>(what: string, entries: unknown[], read: (entry: unknown) => T): T[] =>
    entries.map((entry, index) => within(placeOf(what, entry, index), () => read(entry)))
  return {
    harnesses: each('harness', fields.list('harnesses'), (it) => harnessFromEntry(it, providers)),
    tasks: each('task', fields.list('tasks'), specFromEntry),
  }
}

export function harnessToYaml(harness: HarnessSpec, providers: Provider[] = []): string {
  return stringify({ harnesses: [entryOfHarness(harness, providers)] }, { lineWidth: 100 })
}

function parse(text: string): unknown {
  const document = parseDocument(text, { merge: true, logLevel: 'error' })
  const [error] = document.errors
  if (error) throw unreadable(error, text)
  // Keep what was typed: `9.30` is a time and `007` a name. Only arguments and schemas have types.
  visit(document, {
    Pair: (_, { key }) =>
      isScalar(key) && ['arguments', 'watch-args', 'output'].includes(plainKey(String(key.value)))
        ? visit.SKIP
        : undefined,
    Scalar(place, node) {
      if (place !== 'key' && node.value !== null) node.value = node.source
    },
  })
  try {
    return document.toJS()
  } catch (cause) {
    throw unreadable(cause, text)
  }
}

function unreadable(error: unknown, text: string): InputError {
  const why = messageOf(error).split('\n')[0]?.replace(/:$/, '') ?? ''
  const hints = [
    /alias|compact mapping/i.test(why) && ' Text that starts with * or holds ": " needs quotes.',
    text.includes('\u00a0') && ' It holds no-break spaces, as text copied from a page can.',
  ]
  return new InputError(`This is not valid YAML or JSON: ${why}.${hints.filter(Boolean).join('')}`)
}

function specFromEntry(entry: unknown): TaskSpec {
  const keys = Object.keys(TASK_KEYS) as TaskKey[]
  const fields = fieldsOf(entry, keys)
  const valueOf = (key: TaskKey): string | string[] | boolean | undefined => {
    const { takes, repeats }: Key = TASK_KEYS[key]
    if (takes === 'json' && isObject(fields.raw(key))) return JSON.stringify(fields.raw(key))
    return repeats ? fields.texts(key) : takes ? fields.text(key) : fields.flag(key)
  }
  return Object.fromEntries(keys.map((key) => [key, valueOf(key)]))
}
