import type { Grant } from '@core/schema'
import { InputError } from '@core/util/errors'
import type { DrawPage, Network } from '../base/context'
import { faultOf } from '../base/web'
import type { Blank } from '../tools/blank-secrets'
import { blanked, download, ResponseError, type Download } from '../tools/download'
import { NeedsGrant } from '../tools/tool'

const MAX_REQUESTS = 300
/** Those of the page's own headers that an API may need. Cookies are not kept. */
const SENT_HEADER = /^(accept|accept-language|authorization|content-type|apikey|x-[\w-]+)$/

/** The page's HTML once its scripts have run. Each of its requests is checked like any fetch. */
export async function draw(
  { drawPage, ...network }: Network & { drawPage: DrawPage },
  page: Download,
  grants: Grant[],
  blank: Blank,
  stop: AbortSignal,
): Promise<{ html: string; notes: string[] }> {
  const done = new AbortController()
  const signal = AbortSignal.any([stop, done.signal])
  const refused = new Set<string>()
  let requests = 0
  let outage: unknown

  async function answer(request: Request): Promise<Download> {
    // The watch has fetched it already, with headers that the page must not see.
    if (requests++ === 0) return page
    if (requests > MAX_REQUESTS) throw new InputError('Too many requests.')
    const { url, method } = request
    // A watch only reads. Anything else needs the grant with which the model could send it.
    const needed = `http_request:${new URL(url).host}`
    if (method !== 'GET' && !grants.includes(needed)) {
      refused.add(needed)
      throw new InputError('Not granted.')
    }
    const headers = Object.fromEntries(
      [...request.headers].filter(([name]) => SENT_HEADER.test(name)),
    )
    const body = method === 'GET' ? undefined : (await request.text()) || undefined
    // With no `secrets`, so that a page cannot have one filled in.
    return download(url, grants, signal, { method, headers, body, network })
  }

  // Its scripts could pass on a secret that a server repeats.
  const respond = (download: Download): Response => responseOf(blanked(download, blank))

  function failure(error: unknown, { url }: Request): Response {
    if (error instanceof NeedsGrant) refused.add(error.grant)
    if (faultOf(error) && new URL(url).host === page.url.host) outage ??= error
    return error instanceof ResponseError ? respond(error.response) : Response.error()
  }

  try {
    const fetch = (request: Request): Promise<Response> =>
      answer(request).then(respond, (error) => failure(error, request))
    const html = await drawPage(page.url.href, fetch, stop)
    // A page whose data did not come is no change.
    if (outage) throw outage
    const notes = [
      refused.size > 0 &&
        `The page asked for more than the task may fetch. If something is missing, grant ${[...refused].sort().slice(0, 8).join(', ')}.`,
      requests > MAX_REQUESTS && `Only the page's first ${MAX_REQUESTS} requests were made.`,
    ]
    return { html, notes: notes.filter((note) => note !== false) }
  } finally {
    done.abort()
  }
}

const responseOf = ({ status, contentType, bytes }: Download): Response =>
  new Response(bytes.length > 0 ? new Uint8Array(bytes) : null, {
    status,
    headers: { 'content-type': contentType, 'x-dns-prefetch-control': 'off' },
  })
