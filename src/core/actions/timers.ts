import type { Timer } from '../schema'
import { transact, type AppContext } from '../store/transact'
import { InputError } from '../util/errors'

export function cancelTimer({ store }: AppContext, id: string): Promise<Timer> {
  return transact(store, async (tx) => {
    const timer = await tx.get('timers', id)
    if (!timer) throw new InputError(`No timer has the id "${id}". It may have fired already.`)
    tx.delete('timers', id)
    return timer
  })
}
