import type { ApiContext } from '@core/api/client'
import type { HostTools } from '@core/api/tools'
import type { Models } from '@core/llm/port'
import type { Scheduler } from '@core/runner/scheduler'
import type { Desktop } from '../../preload/api'
import type { Archive } from '../background/archive'
import type { Server } from './server'

/** All that a page can act on. A commit to its store resolves once the page shows the change. */
export interface PageServices extends ApiContext {
  hostTools: HostTools
  models: Models
  scheduler: Pick<Scheduler, 'start' | 'stop' | 'nextWakeAt'>
  /** Only where the page has a `zod-bg`. */
  archive?: Archive
  desktop?: Desktop
  /** Only in a thin client. */
  server?: Server
}

let services: PageServices | undefined

export function provideServices(provided: PageServices): void {
  services = provided
}

export function useServices(): PageServices {
  if (!services) throw new Error('useServices() was called before connectPage().')
  return services
}

/** For the screens that only a thin client has. */
export function useServer(): Server {
  const { server } = useServices()
  if (!server) throw new Error('useServer() was called outside a thin client.')
  return server
}
