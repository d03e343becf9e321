import { Hono } from 'hono'
import { z } from 'zod'
import type { OnDeviceStatus } from '@core/llm/on-device'
import type { HostContext } from '../base/context'
import { expandTilde } from '../base/paths'
import { createLibrary } from './library'

const named = z.object({ name: z.string() })
const ofFile = z.object({ file: z.string() })

export function onDeviceRoutes(context: HostContext): Hono {
  const library = createLibrary(context)
  const status = async (): Promise<OnDeviceStatus> => ({
    models: await library.list(),
    canPickFile: context.pickModelFile !== undefined,
  })

  return (
    new Hono()
      .basePath('/api/on-device')
      .get('/status', async (c) => c.json(await status()))
      .post('/:action{get|cancel|remove}', async (c) => {
        const action = c.req.param('action') as 'get' | 'cancel' | 'remove'
        await library[action](named.parse(await c.req.json()).name)
        return c.json(await status())
      })
      .post('/add-file', async (c) => {
        const file = expandTilde(ofFile.parse(await c.req.json()).file.trim())
        return c.json({ name: await library.addFile(file, c.req.raw.signal) })
      })
      .post('/pick-file', async (c) => c.json({ file: await context.pickModelFile?.() }))
      // The host's router words the errors.
      .onError((error) => Promise.reject(error))
  )
}
