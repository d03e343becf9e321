import type { Task, WatchSource } from '@core/schema'
import { secretAddressIn } from '@core/schema/secret'
import { decimalText, orError } from '@core/transfer/values'
import { parseWatchLimit } from '@core/transfer/watch-spec'
import { InputError } from '@core/util/errors'
import { parseObject, type JsonObject } from '@core/util/json'

export interface WatchFields {
  watch: WatchSource['kind'] | 'none'
  url: string
  selector: string
  /** One on each line, like `watchIgnore`. */
  watchHeaders: string
  watchDraw: boolean
  path: string
  watchMatch: string
  watchCommand: string
  tool: string
  toolArguments: string
  watchJson: string
  watchIgnore: string
  watchBelow: string
  watchAbove: string
  stopAfterReport: boolean
}

export function watchFields(watch: Task['watch']): WatchFields {
  const source = watch?.source
  const page = source?.kind === 'url' ? source : undefined
  return {
    watch: source?.kind ?? 'none',
    url: page?.url ?? '',
    selector: page?.selector ?? '',
    watchHeaders: page?.headers?.join('\n') ?? '',
    watchDraw: page?.draw ?? false,
    path: source?.kind === 'path' ? source.path : '',
    watchMatch: (source?.kind === 'path' && source.match) || '',
    watchCommand: source?.kind === 'command' ? source.command : '',
    tool: source?.kind === 'tool' ? source.tool : '',
    toolArguments: source?.kind === 'tool' ? JSON.stringify(source.arguments, null, 2) : '',
    watchJson: source?.json ?? '',
    watchIgnore: source?.ignore?.join('\n') ?? '',
    watchBelow: decimalText(source?.below),
    watchAbove: decimalText(source?.above),
    stopAfterReport: watch?.stopAfterReport ?? false,
  }
}

const objectOf = (json: string): JsonObject | undefined => parseObject(json.trim() || '{}')
const textOf = (text: string): string | undefined => text.trim() || undefined

function linesOf(text: string): string[] | undefined {
  const lines = text.split('\n').flatMap((line) => textOf(line) ?? [])
  return lines.length > 0 ? lines : undefined
}

/** What cannot be read is NaN, so that it is never saved as "no limit". */
function limitOf(text: string): number | undefined {
  const limit = text.trim() ? orError(() => parseWatchLimit(text)) : undefined
  return limit instanceof InputError ? NaN : limit
}

function sourceOf(fields: WatchFields): WatchSource | undefined {
  const { watch: kind } = fields
  const focus = {
    json: textOf(fields.watchJson),
    ignore: linesOf(fields.watchIgnore),
    below: limitOf(fields.watchBelow),
    above: limitOf(fields.watchAbove),
  }
  switch (kind) {
    case 'none':
      return undefined
    case 'url':
      return {
        kind,
        url: fields.url.trim(),
        selector: textOf(fields.selector),
        headers: linesOf(fields.watchHeaders),
        draw: fields.watchDraw || undefined,
        ...focus,
      }
    case 'path':
      return { kind, path: fields.path.trim(), match: textOf(fields.watchMatch), ...focus }
    case 'command':
      return { kind, command: fields.watchCommand.trim(), ...focus }
    case 'tool':
      return { kind, tool: fields.tool, arguments: objectOf(fields.toolArguments) ?? {}, ...focus }
  }
}

export function watchOf(fields: WatchFields): Task['watch'] {
  const source = sourceOf(fields)
  return source ? { source, stopAfterReport: fields.stopAfterReport } : null
}

export function watchChecks(
  fields: WatchFields,
): [failed: boolean, field: string, message: string][] {
  const { watch } = fields
  return [
    [
      watch === 'url' &&
        !/^https?:\/\/\S+$/i.test(fields.url.trim()) &&
        !secretAddressIn(fields.url),
      'watch',
      'Give a full address, such as https://example.com/prices.',
    ],
    [watch === 'path' && !fields.path.trim(), 'watch', 'Give the path of a file or folder.'],
    [watch === 'tool' && !fields.tool, 'watch', 'Choose a tool.'],
    [
      watch === 'tool' && !objectOf(fields.toolArguments),
      'toolArguments',
      'Write the arguments as a JSON object, such as {"path": "notes"}.',
    ],
  ]
}
