import { z } from 'zod'
import { BaselineSchema, WatchSourceSchema } from '@core/schema'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { AccessSchema } from '../tools/routes'
import type { Observe, Sources } from './observe'

const Check = z.object({
  source: WatchSourceSchema,
  access: AccessSchema,
  history: z
    .object({
      reported: z.optional(BaselineSchema),
      held: z.optional(BaselineSchema),
      checkedAt: z.number().optional(),
      reportedAt: z.number().optional(),
    })
    .optional(),
})

export function serveWatches(router: Router, context: HostContext, sources: Sources): void {
  let observe: Promise<Observe> | undefined
  serve(
    router,
    'POST /api/tools/observe',
    Check,
    async ({ source, access, history }, { signal }) => {
      observe ??= import('./observe').then(({ createObserver }) => createObserver(context, sources))
      return (await observe)(source, access, signal, history)
    },
  )
}
