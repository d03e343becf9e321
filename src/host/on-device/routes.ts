import { z } from 'zod'
import type { OnDeviceStatus } from '@core/api/types'
import type { HostContext } from '../base/context'
import { expandTilde } from '../base/paths'
import { serve, type Router } from '../base/serve'
import type { Library } from './library'

const Named = z.object({ name: z.string() })
const OfFile = z.object({ file: z.string() })

export function serveOnDevice(router: Router, context: HostContext): void {
  // Loaded on first use, so that it costs nothing where no such model is wanted.
  let loaded: Promise<Library> | undefined
  const library = (): Promise<Library> =>
    (loaded ??= import('./library').then(({ createLibrary }) => createLibrary(context)))

  const status = async (): Promise<OnDeviceStatus> => ({
    models: await (await library()).list(),
    canPickFile: context.pickModelFile !== undefined,
  })

  serve(router, 'GET /api/on-device/status', null, status)
  for (const action of ['get', 'cancel', 'remove'] as const) {
    serve(router, `POST /api/on-device/${action}`, Named, async ({ name }) => {
      await (await library())[action](name)
      return status()
    })
  }
  serve(router, 'POST /api/on-device/add-file', OfFile, async ({ file }, { signal }) => ({
    name: await (await library()).addFile(expandTilde(file.trim()), signal),
  }))
  serve(router, 'POST /api/on-device/pick-file', null, async () => ({
    file: await context.pickModelFile?.(),
  }))
}
