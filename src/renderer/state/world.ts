import type { Ctx } from '@core/ctx'
import type { Desktop } from '../../preload/api'
import type { Runner } from '../background/runner'
import type { BaseWorld } from '../background/world'

/** All that a page can act on. A commit to its store resolves once the page shows the change. */
export interface World extends Ctx, Omit<BaseWorld, 'store'>, Omit<Runner, 'tick'> {
  desktop?: Desktop
}

let world: World | undefined

export function provideWorld(provided: World): void {
  world = provided
}

export function useWorld(): World {
  if (!world) throw new Error('useWorld() was called before connectPage().')
  return world
}
