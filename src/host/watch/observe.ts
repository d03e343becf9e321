// One check of a watch: reads its source, and has it compared.

import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import type { HostTools } from '@core/api/tools'
import type { Access } from '@core/api/types'
import type { WatchHistory } from '@core/api/watch'
import type { WatchSource } from '@core/schema'
import { siteGrant } from '@core/schema/grant'
import { secretAddressIn } from '@core/schema/secret'
import { isRegexRule, parseHeader } from '@core/tasks/watch'
import { InputError } from '@core/util/errors'
import { checkAttachmentSize } from '@core/util/limits'
import type { HostContext } from '../base/context'
import { createJobPool, type JobOptions } from '../base/job-pool'
import { parseWebAddress } from '../base/web'
import { formatOf, type Format } from '../readers/formats'
import { nameOf, type DocumentReader } from '../readers/read'
import { decodeFetched, decodeText } from '../readers/text'
import type { Commands } from '../tools/commands/commands'
import { statOf } from '../tools/files'
import type { Folders } from '../tools/folders'
import { createNamedSecrets } from '../tools/named-secrets'
import { failedRead, type Toolbox } from '../tools/toolbox'
import { compare } from './compare'
import { isLegacy } from './snapshot'
import type { Content } from './values'
import type * as Jobs from './watch.jobs'

export type Observe = HostTools['observe']

export interface Sources {
  folders: Folders
  documents: DocumentReader
  commands: Pick<Commands, 'readUserCommand'>
  toolbox: Pick<Toolbox, 'read'>
}

interface Check<Kind = WatchSource['kind']> {
  source: Extract<WatchSource, { kind: Kind }>
  access: Access
  signal: AbortSignal
  /** The task's snapshot is from an earlier release. */
  isUpgrade: boolean
  /** A page's links are compared too. */
  links?: boolean
}

/** Comparing this much takes a few milliseconds, which is less than starting a process. */
const SMALL_LENGTH = 250_000
const SMALL_JSON_LENGTH = 25_000
const SMALL_COUNT = 1_000
const READ_LIMIT_MS = 10_000
const COMPARE_LIMIT_MS = 60_000

export function createObserver(context: HostContext, sources: Sources): Observe {
  const { folders, documents, commands, toolbox } = sources
  const pool = createJobPool<typeof Jobs>(context, { module: 'watch', processes: 2, memoryMb: 500 })
  context.onClose(pool.close)
  const job = (signal: AbortSignal): JobOptions => ({
    what: 'Reading what is watched',
    timeLimitMs: READ_LIMIT_MS,
    signal,
  })

  async function contentOf(text: string, signal: AbortSignal, url?: string): Promise<Content> {
    const feed = mayBeFeed(text) && (await pool.run('feedItems', [text, url], job(signal)))
    return feed ? { kind: 'feed', feed } : { kind: 'text', text }
  }

  async function readPath({ source, access, signal, isUpgrade }: Check<'path'>): Promise<Content> {
    const path = await folders.admit(source.path, access)
    const stats = await statOf(path)
    if (stats.isDirectory())
      return (await import('./folder')).readFolder(path, source.match, signal)
    if (source.match) throw new InputError(`A pattern needs a folder, and ${path} is a file.`)
    // Reading a pipe or a device could last for ever.
    if (!stats.isFile()) throw new InputError(`${path} is not a plain file.`)
    const name = basename(path)
    checkAttachmentSize(name, stats.size)
    const bytes = await readFile(path)
    const { text, notes } = await documents.text({ name, bytes }, access.timeZone, signal)
    const content: Content = source.json ? { kind: 'text', text } : await contentOf(text, signal)
    content.notes = notes
    content.file = { name, size: stats.size, modifiedAt: stats.mtime.getTime() }
    if (!isUpgrade) return content
    return wasReadAsText(formatOf({ name, bytes }))
      ? { ...content, legacyText: decodeText(bytes, name) }
      : { ...content, document: { changedAt: stats.ctimeMs } }
  }

  async function readUrl(check: Check<'url'>): Promise<Content> {
    const { source, access, signal, isUpgrade } = check
    const { drawPage } = context
    if (source.draw && !drawPage) throw new InputError(CANNOT_DRAW)
    const grants = secretAddressIn(source.url)
      ? access.grants
      : [...access.grants, siteGrant(parseWebAddress(source.url).host)]
    const { download } = await import('../tools/download')
    const secrets = createNamedSecrets(context)
    const page = await download(source.url, grants, signal, {
      headers: Object.fromEntries(source.headers?.map(parseHeader) ?? []),
      secrets,
      network: context,
    })
    const { bytes, contentType: type } = page
    const name = nameOf(page.url)
    const format = formatOf({ name, bytes, type })
    const selector = source.selector?.trim()
    const linksFrom = check.links ? page.url.href : undefined

    async function readNow(): Promise<Content> {
      if (format !== 'text') {
        const { text, notes } = await documents.text({ name, bytes, type }, access.timeZone, signal)
        return { kind: 'text', text, notes }
      }
      const { text, isPage, note } = decodeFetched({ name, bytes, type })
      const notes = note ? [note] : []
      const content: Content =
        source.json || selector
          ? { kind: 'text', text }
          : await contentOf(text, signal, page.url.href)
      if (content.kind === 'feed' || !(isPage || selector)) return { ...content, notes }
      if (source.draw && drawPage) {
        const { draw } = await import('./draw')
        const drawn = await draw(
          { ...context, drawPage },
          page,
          grants,
          await secrets.blanker(),
          signal,
        )
        return pool.run('pageContent', [drawn.html, { selector, notes: drawn.notes }], job(signal))
      }
      const ifUndrawn = `${NEEDS_SCRIPTS} ${drawPage ? DRAW_IT : WATCH_ITS_DATA}`
      return pool.run('pageContent', [text, { selector, linksFrom, notes, ifUndrawn }], job(signal))
    }

    const content = await readNow()
    // `download` blanks bytes, but a secret can also come out of a document or another encoding.
    if (content.kind === 'text') content.text = (await secrets.blanker())(content.text)
    if (!isUpgrade) return content
    if (wasReadAsText(format))
      return {
        ...content,
        legacyText: await pool.run(
          'legacyText',
          [bytes, type, { selector, linksFrom }],
          job(signal),
        ),
      }
    const changedAt = Date.parse(page.headers['last-modified'] ?? '') || undefined
    return { ...content, document: { changedAt } }
  }

  /** Zod's own readers give a model only the start of a long text, so their source is read directly. */
  async function readTool(check: Check<'tool'>): Promise<Content> {
    const { source, access, signal } = check
    const { tool, arguments: input, json } = source
    const { url, path } = Object.keys(input).length === 1 ? input : ({} as typeof input)
    if (tool === 'fetch_url' && typeof url === 'string')
      return readUrl({ ...check, source: { kind: 'url', url, json }, links: true })
    if ((tool === 'read_file' || tool === 'list_files') && typeof path === 'string')
      return readPath({ ...check, source: { kind: 'path', path, json } })
    return { kind: 'text', text: await toolbox.read(tool, input, access, signal) }
  }

  async function read(check: Check): Promise<Content> {
    const { source, access, signal } = check
    switch (source.kind) {
      case 'url':
        return readUrl({ ...check, source })
      case 'path':
        return readPath({ ...check, source })
      case 'command':
        return {
          kind: 'text',
          text: await commands.readUserCommand(source.command, access, signal),
        }
      case 'tool':
        return readTool({ ...check, source })
    }
  }

  return async (source, access, signal, history) => {
    try {
      const isUpgrade = !!history?.reported && isLegacy(history.reported.snapshot)
      const content = await read({ source, access, signal, isUpgrade })
      return isLight(content, source, history)
        ? compare(content, source, history)
        : await pool.run('compare', [content, source, history], {
            what: 'Comparing what is watched',
            timeLimitMs: COMPARE_LIMIT_MS,
            signal,
          })
    } catch (error) {
      return failedRead(error)
    }
  }
}

const NEEDS_SCRIPTS = 'This page seems to need scripts to show its content, and they were not run.'
const DRAW_IT = 'Turn on "Draw the page" (--watch-draw).'
const WATCH_ITS_DATA =
  'Watch the address from which it gets its data, or have the desktop app draw it (--watch-draw).'
const CANNOT_DRAW =
  'Only the desktop app can draw a page, and it is not the one running this check. Under the daemon or in browser mode, watch the address from which the page gets its data.'

/** Whether earlier releases read it in a way that can be repeated. */
const wasReadAsText = (format: Format): boolean => ['text', 'calendar', 'mail'].includes(format)

/** A quick look, so that other text needs no process. */
const mayBeFeed = (text: string): boolean =>
  /^\s*[<{]/.test(text) && /<([\w-]+:)?(rss|feed|rdf)[\s>]|jsonfeed\.org/i.test(text)

function isLight(content: Content, source: WatchSource, history?: WatchHistory): boolean {
  // A regular expression of the user's can take any time.
  if (content.kind === 'feed' || source.ignore?.some(isRegexRule)) return false
  if ((history?.reported?.snapshot.length ?? 0) > SMALL_LENGTH) return false
  if (content.kind === 'folder') return content.files.length <= SMALL_COUNT
  return content.text.length <= (/^\s*[[{]/.test(content.text) ? SMALL_JSON_LENGTH : SMALL_LENGTH)
}
