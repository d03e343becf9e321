import { z } from 'zod'
import type { Hook } from '@core/api/events'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { forgetTask, readInbox } from './inbox'
import { listenerRows } from './listener-state'
import {
  hookSecretName,
  newHookSecret,
  readHookAddress,
  saveHookAddress,
  urlOf,
  WEBHOOKS,
} from './webhook-settings'

const OfTask = z.object({ taskId: z.string() })
const Address = z.object({ address: z.string().trim(), port: z.int().min(1).max(65_535) })

export function serveEvents(router: Router, context: HostContext): void {
  const { db, secrets, home } = context

  function hookOf(taskId: string): Hook {
    const { address, problem = null } = listenerRows(db()).find(({ id }) => id === WEBHOOKS) ?? {}
    const path = `/hooks/${taskId}`
    return {
      path,
      url: (address ?? urlOf(readHookAddress(home))).replace(/\/$/, '') + path,
      hasSecret: secrets.has(hookSecretName(taskId)),
      isListening: !!address,
      problem,
    }
  }

  serve(router, 'GET /api/events', OfTask, ({ taskId }) => readInbox(db(), taskId))
  serve(router, 'POST /api/events/forget', OfTask, async ({ taskId }) => {
    await secrets.set(hookSecretName(taskId), null)
    forgetTask(db(), taskId)
  })
  serve(router, 'GET /api/listeners', null, () =>
    listenerRows(db()).map(({ id, title, problem, address }) => ({ id, title, problem, address })),
  )
  serve(router, 'GET /api/hooks/task', OfTask, ({ taskId }) => hookOf(taskId))
  serve(router, 'POST /api/hooks/secret', OfTask, async ({ taskId }) => {
    const secret = newHookSecret()
    await secrets.set(hookSecretName(taskId), secret)
    return secret
  })
  serve(router, 'GET /api/hooks/address', null, () => readHookAddress(home))
  serve(router, 'POST /api/hooks/address', Address, (address, { fromPage }) =>
    saveHookAddress(context, address, fromPage),
  )
}
