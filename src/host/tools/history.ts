import { z } from 'zod'
import { parseDuration, parseInstant } from '@core/schedule/words'
import { localZone } from '@core/schedule/zone'
import { DAY_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { searchArchive } from '../search'
import { defineTool, type Tool } from './tool'

const MAX_MATCHES = 20
const MAX_LISTED = 100
const SNIPPET_LENGTH = 400

export function searchHistory({ db }: Pick<HostContext, 'db'>): Tool {
  return defineTool({
    name: 'search_history',
    description: 'Search past chats. With no query, list all messages since a time.',
    effect: 'read',
    input: {
      query: z.string().optional(),
      since: z.string().optional().describe('"today", "24 hours" or an ISO time'),
    },
    async run({ query = '', since }) {
      if (!query.trim() && !since) throw new InputError('Give a query, or since, or both.')
      const limit = query.trim() ? MAX_MATCHES : MAX_LISTED
      const from = since ? parseSince(since, Date.now()) : undefined
      const request = { query, since: from, limit, snippetChars: SNIPPET_LENGTH }
      // One frequent task would fill the whole list, and crowd out the chats.
      const hits = searchArchive(db(), request, { chatsOnly: !query.trim() })
      const lines = hits
        .toReversed()
        .map(
          (hit) =>
            `${new Date(hit.at).toISOString().slice(0, 16)}Z "${hit.title}" ${hit.role ?? hit.kind}: ${hit.snippet}`,
        )
      if (hits.length === limit) lines.unshift(`[Only the newest ${limit} are shown.]`)
      return lines.join('\n') || 'Nothing was found.'
    },
  })
}

export function parseSince(given: string, now: number, zone = localZone()): number {
  const text = given.trim().replace(/^(the )?(last|past) | ago$/gi, '')
  try {
    if (/^yesterday$/i.test(text)) return parseInstant('today', now - DAY_MS, zone, 'start')
    if (/^(today|\d{4}-)/i.test(text)) return parseInstant(text, now, zone, 'start')
    return now - parseDuration(text)
  } catch {
    throw new InputError(`"${given}" is not a time. Use "today", "24 hours" or an ISO time.`)
  }
}
