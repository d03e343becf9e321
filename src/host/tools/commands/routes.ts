import { z } from 'zod'
import { isCommandPermission } from '@core/policy/commands'
import { serve, type Router } from '../../base/serve'
import type { Commands } from './commands'

const Permissions = z.object({ permissions: z.array(z.string().refine(isCommandPermission)) })
const Entry = z.object({ entry: z.string() })
const Approval = z.object({ command: z.string(), sandboxed: z.boolean() })
const Step = z.object({ runId: z.string(), key: z.string() })

export function serveCommands(router: Router, { consent, status, liveOutput }: Commands): void {
  serve(router, 'GET /api/commands/status', null, status)
  serve(router, 'GET /api/commands', null, consent.list)
  serve(router, 'POST /api/commands/missing', Permissions, async ({ permissions }) => {
    const missing: string[] = []
    for (const id of permissions) if (!(await consent.has(id))) missing.push(id)
    return missing
  })
  serve(router, 'POST /api/commands/allow', Permissions, ({ permissions }, { fromPage }) =>
    consent.allow(permissions, fromPage),
  )
  serve(router, 'POST /api/commands/remove', Entry, ({ entry }) => consent.remove(entry))
  serve(router, 'POST /api/commands/approve', Approval, ({ command, sandboxed }, { fromPage }) =>
    consent.approve(command, sandboxed, fromPage),
  )
  serve(router, 'POST /api/commands/output', Step, ({ runId, key }) => liveOutput(runId, key))
}
