import { mkdirSync } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { importMcp } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { createHostTools } from '@core/api/tools'
import type { Access } from '@core/api/types'
import type { HostOptions } from '@host/base/context'
import { openHost } from '@host/host'
import { tempFolder } from '../support/folder'
import { listen } from '../support/site'

export const PATIENT = { timeout: 30_000 }

/** A real host on a new profile, closed when the test ends. */
export async function startHost(options: Partial<HostOptions> = {}) {
  const home = options.home ?? join(tempFolder(), 'profile')
  mkdirSync(home, { recursive: true })
  const logged: string[] = []
  const log = (line: string) => void logged.push(line)
  const host = await openHost({
    holder: 'daemon',
    home,
    env: { PATH: process.env.PATH, TERM: 'dumb' },
    log: { info: log, warn: log, error: log },
    confirm: async () => true,
    openExternal: async () => {},
    ...options,
  })
  let closing: Promise<void> | undefined
  const close = () => (closing ??= host.close())
  onTestFinished(close)
  const tools = createHostTools(host.fetch)
  const never = new AbortController().signal
  const accessOf = (access: Partial<Access>) => ({ grants: [], folders: [], ...access })
  /** An action, which has a key, is sent as approved unless the test gives its grants. */
  async function call(
    name: string,
    input = {},
    { key, ...access }: Partial<Access> & { key?: string } = {},
  ) {
    const labels = async () =>
      (await callHost(host.fetch, 'GET /api/mcp')).flatMap((server) =>
        server.tools.map((tool) => `${server.name}/${tool.name}`),
      )
    const grants = access.grants ?? (key ? [name, ...(await labels())] : [])
    return tools.call(
      { name, arguments: input, access: accessOf({ ...access, grants }), key },
      never,
    )
  }
  return {
    home,
    logged,
    close,
    tools,
    call,
    store: host.store,
    fetch: host.fetch,
    /** As a page would reach it. */
    pageFetch: (path: string, init?: RequestInit) =>
      host.handle(new Request(`http://zod${path}`, init)),
    /** The result's text, with a key of its own unless the tool fetches. */
    async say(name: string, input = {}, access: Partial<Access> = {}) {
      const outcome = await call(name, input, {
        ...access,
        key: name === 'fetch_url' ? undefined : crypto.randomUUID(),
      })
      if (!('result' in outcome)) throw new Error(`No result: ${JSON.stringify(outcome)}`)
      return outcome.result.text
    },
    observe: (source: Parameters<typeof tools.observe>[0], access: Partial<Access> = {}) =>
      tools.observe(source, accessOf(access), never),
    post: <T>(path: string, body?: unknown) =>
      callHost(host.fetch, `${body ? 'POST' : 'GET'} /api/${path}`, body) as Promise<T>,
    addServers: (mcpServers: object, trustMarks = false) =>
      importMcp(host.fetch, JSON.stringify({ mcpServers }), { trustMarks }),
  }
}

type Received = Pick<IncomingMessage, 'method' | 'headers'> & { url: string; body: string }

export async function startSite(answer: (request: Received, response: ServerResponse) => unknown) {
  const requests: Received[] = []
  const { port, origin, close } = await listen(async (request, response) => {
    const { method, url = '', headers } = request
    requests.push({ method, url, headers, body: await text(request) })
    answer(requests.at(-1)!, response)
  })
  onTestFinished(close)
  return {
    port,
    requests,
    close,
    url: origin,
    grant: `fetch_url:127.0.0.1:${port}`,
  }
}
