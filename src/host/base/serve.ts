import type { Hono } from 'hono'
import { z } from 'zod'
import type { InputOf, OutputOf, Route } from '@core/api/routes'

/** What a handler knows about a request, apart from its input. */
export interface Caller {
  signal: AbortSignal
  /** It came from a page or the worker, where a script could have sent it without the user. */
  fromPage: boolean
}

export type Router = Hono<{ Bindings: Pick<Caller, 'fromPage'> }>

type Reply<R extends Route> = OutputOf<R> | Promise<OutputOf<R>>

/** Serves one of `Routes`. The schema checks its input, and is null for a route that takes none. */
export function serve<R extends Route, Input extends InputOf<R>>(
  router: Router,
  route: R,
  schema: z.core.$ZodType<Input> | null,
  handle: (input: Input, caller: Caller) => Reply<R>,
): void {
  const [method = '', path = ''] = route.split(' ')
  router.on(method, path, async ({ req, env }) => {
    const given =
      schema && (method === 'GET' ? { ...req.query(), ...req.param() } : await req.json())
    const input = (schema ? z.parse(schema, given) : undefined) as Input
    const output = await handle(input, { signal: req.raw.signal, fromPage: env.fromPage })
    return Response.json(output ?? null)
  })
}
