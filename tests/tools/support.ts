import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { callHost } from '@core/call-host'
import { createHostTools, importMcp } from '@core/host-tools'
import type { Access } from '@core/ports/host'
import type { HostOptions } from '@host/context'
import { openHost } from '@host/host'

export const PATIENT = { timeout: 30_000 }

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'zod-tools-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A real host on a new profile, closed when the test ends. */
export async function startHost(options: Partial<HostOptions> = {}) {
  const home = options.home ?? join(scratch(), 'profile')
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
  const call = (
    name: string,
    input = {},
    { key, ...access }: Partial<Access> & { key?: string } = {},
  ) => tools.call({ name, arguments: input, access: accessOf(access), key }, never)
  return {
    home,
    logged,
    close,
    tools,
    call,
    store: host.store,
    fetch: host.fetch,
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
    post: <T>(path: string, body?: unknown) => callHost<T>(host.fetch, `/api/${path}`, body),
    addServers: (mcpServers: object, trustMarks = false) =>
      importMcp(host.fetch, JSON.stringify({ mcpServers }), { trustMarks }),
  }
}

type Received = Pick<IncomingMessage, 'method' | 'headers'> & { url: string; body: string }

export async function startSite(answer: (request: Received, response: ServerResponse) => unknown) {
  const requests: Received[] = []
  const server = createServer(async (request, response) => {
    const { method, url = '', headers } = request
    requests.push({ method, url, headers, body: await text(request) })
    answer(requests.at(-1)!, response)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const close = () => void server.close().closeAllConnections()
  onTestFinished(close)
  const { port } = server.address() as AddressInfo
  return {
    port,
    requests,
    close,
    url: `http://127.0.0.1:${port}`,
    grant: `fetch_url:127.0.0.1:${port}`,
  }
}
