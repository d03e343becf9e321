import { existsSync } from 'node:fs'
import { z } from 'zod'
import { SealedSchema } from '@core/api/move'
import type { HostContext } from '../base/context'
import { expandTilde } from '../base/paths'
import { serve, type Router } from '../base/serve'

const Passphrase = z.object({ passphrase: z.string() })
const Locked = Passphrase.extend({ sealed: SealedSchema })

export function serveMove(router: Router, context: HostContext): void {
  serve(router, 'POST /api/move/seal', Passphrase, async ({ passphrase }, { fromPage }) =>
    (await import('./move')).sealSecrets(context, passphrase, fromPage),
  )
  serve(router, 'POST /api/move/preview', Locked, async (locked, { fromPage }) =>
    (await import('./move')).previewSecrets(context, locked, fromPage),
  )
  serve(router, 'POST /api/move/unseal', Locked, async (locked, { fromPage }) =>
    (await import('./move')).unsealSecrets(context, locked, fromPage),
  )
  serve(router, 'POST /api/move/missing', z.object({ paths: z.array(z.string()) }), ({ paths }) =>
    paths.filter((path) => !existsSync(expandTilde(path))),
  )
}
