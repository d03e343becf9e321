import type { AppContext } from '@core/store/transact'
import type { Desktop } from '../../preload/api'
import type { Runner } from '../background/runner'
import type { Services } from '../background/services'

/** All that a page can act on. A commit to its store resolves once the page shows the change. */
export interface PageServices extends AppContext, Omit<Services, 'store'>, Omit<Runner, 'tick'> {
  desktop?: Desktop
}

let services: PageServices | undefined

export function provideServices(provided: PageServices): void {
  services = provided
}

export function useServices(): PageServices {
  if (!services) throw new Error('useServices() was called before connectPage().')
  return services
}
