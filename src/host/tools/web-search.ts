import { join } from 'node:path'
import { z } from 'zod'
import type { SearchChoice } from '@core/api/types'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { jsonFile } from '../base/json-file'
import { isBusyStatus, parseWebAddress, StatusError, whyUnreachable } from '../base/web'
import { defineTool, type Tool } from './tool'

export const SEARCH_KEY = 'web-search'
const RESULTS = 8
const TIME_LIMIT_MS = 20_000

export const SearchChoiceSchema = z.object({
  engine: z.enum(['searxng', 'brave', 'tavily']).nullable().default(null),
  /** The address of a SearXNG instance. */
  url: z.string().optional(),
})

const Results = z.object({
  results: z.array(
    z.object({
      title: z.string(),
      url: z.string(),
      content: z.string().nullish(),
      description: z.string().nullish(),
    }),
  ),
})
// Brave nests its results, and leaves them out when it has none.
const Answer = z.union([
  Results,
  z.object({ web: Results.default({ results: [] }) }).transform(({ web }) => web),
])

export interface WebSearch {
  tool: Tool
  search(query: string, stop: AbortSignal): Promise<string>
  choice(): SearchChoice
  /** With no `key`, the engine that is already chosen keeps the one it has. */
  choose(choice: SearchChoice, key?: string): Promise<void>
}

export function createWebSearch(context: HostContext): WebSearch {
  const file = jsonFile(join(context.home, 'web-search.json'), SearchChoiceSchema)

  async function choose({ engine, url = '' }: SearchChoice, key = ''): Promise<void> {
    const address = engine === 'searxng' ? parseWebAddress(url, 'url').href : undefined
    if (engine === null || engine === 'searxng') await context.secrets.set(SEARCH_KEY, null)
    else if (/^[!-~]+$/.test(key.trim())) await context.secrets.set(SEARCH_KEY, key.trim())
    else if (key || engine !== file.read().engine) throw new InputError('Enter the API key.', 'key')
    file.update((choice) => Object.assign(choice, { engine, url: address }))
  }

  async function search(query: string, stop: AbortSignal): Promise<string> {
    const key = (await context.secrets.get(SEARCH_KEY)) ?? ''
    const [url, init] = searchRequest(file.read(), query, key)
    const signal = AbortSignal.any([stop, AbortSignal.timeout(TIME_LIMIT_MS)])
    const response = await (context.fetch ?? fetch)(url.href, {
      ...init,
      signal,
      redirect: 'error',
    }).catch((error) => {
      throw new Error(whyUnreachable(url.host, error), { cause: error })
    })
    const answer = Answer.safeParse(await response.json().catch(() => null))
    if (isBusyStatus(response.status)) throw new StatusError(url.host, response.status)
    if (!response.ok || !answer.success) {
      const hint =
        file.read().engine === 'searxng'
          ? 'that it has the json format on'
          : 'the key and its quota'
      throw new InputError(
        `${url.host} gave no results (status ${response.status}). Check ${hint}.`,
      )
    }
    const hits = answer.data.results.slice(0, RESULTS)
    const lines = hits.map((hit) =>
      [hit.title, hit.url, hit.content ?? hit.description].join('\n').trim(),
    )
    return lines.join('\n\n') || 'No results.'
  }

  const tool = defineTool({
    name: 'web_search',
    description: 'Search the web.',
    effect: 'read',
    input: { query: z.string() },
    run: ({ query }, _access, stop) => search(query, stop),
  })

  return { tool, choice: file.read, choose, search }
}

function searchRequest(
  { engine, url }: SearchChoice,
  query: string,
  key: string,
): [URL, RequestInit] {
  if (engine === 'tavily') {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
    const body = JSON.stringify({ query, max_results: RESULTS })
    return [new URL('https://api.tavily.com/search'), { method: 'POST', headers, body }]
  }
  if (engine === 'brave') {
    const search = new URLSearchParams({ q: query, count: `${RESULTS}`, text_decorations: 'false' })
    const headers = { 'x-subscription-token': key, accept: 'application/json' }
    return [new URL(`https://api.search.brave.com/res/v1/web/search?${search}`), { headers }]
  }
  const address = parseWebAddress(url ?? '')
  address.pathname = address.pathname.replace(/(\/search)?\/?$/, '/search')
  address.search = `${new URLSearchParams({ q: query, format: 'json' })}`
  return [address, {}]
}
