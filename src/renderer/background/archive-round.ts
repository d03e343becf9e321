import { callHost } from '@core/api/client'
import type { ArchiveStatus } from '@core/api/types'
import { changeHead, readHead, refill, takeOver, type Link } from './archive-moves'
import { pruneOutbox, readOutbox } from './outbox'

type Local = Awaited<ReturnType<typeof readHead>>
type Move = 'ship' | 'step-down' | 'refill' | 'take-over' | 'stand-by'

// A refill or a takeover is followed by a shipment. More means that something keeps interfering.
const MAX_MOVES = 4

function nextMove(local: Local, archive: ArchiveStatus, mayTakeOver: boolean): Move {
  const whole = local.state !== 'loading'
  if (archive.owner === local.id) {
    if (!whole || archive.state === 'restored') return 'take-over'
    // One side or the other was put back from an older copy. The newer one wins.
    if (archive.state === 'lost' || archive.shipped < local.prunedTo) return 'refill'
    if (archive.shipped > local.last) return 'take-over'
    return archive.claimed ? 'step-down' : 'ship'
  }
  // An empty profile is taken without asking, unless it was taken from this store.
  const free = archive.empty && archive.state !== 'lost' && local.state === 'open'
  if (!free && !mayTakeOver) return 'stand-by'
  const nothingToLoad = archive.empty || (archive.state === 'lost' && !local.empty)
  return whole && nothingToLoad ? 'refill' : 'take-over'
}

/** Brings a `zod-bg` and the archive in step, and lets it write only if it owns the profile. */
export async function syncArchive(
  link: Link,
  mayTakeOver: boolean,
  onRestoring: (restoring: boolean) => void,
): Promise<void> {
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    const local = await readHead(link)
    const archive = await callHost(link.hostFetch, 'POST /api/archive/status', {
      storeId: local.id,
    })
    onRestoring(archive.restoring && archive.owner === local.id)
    const move = nextMove(local, archive, mayTakeOver)
    if (move === 'refill') await refill(link, archive)
    else if (move === 'take-over') await takeOver(link, archive)
    else {
      const state = move === 'ship' ? 'open' : 'closed'
      if (local.state !== state && local.state !== 'loading') await changeHead(link, { state })
      if (move !== 'stand-by') await ship(link, local.id, archive.shipped)
      if (move === 'step-down') await callHost(link.hostFetch, 'POST /api/archive/step-down')
      return
    }
  }
  throw new Error('The archive keeps changing, so it could not be brought up to date.')
}

async function ship(link: Link, storeId: string, after: number): Promise<void> {
  const pending = await readOutbox(link.store.db, after)
  if (pending === 'pruned' || pending.last === after) return
  await callHost(link.hostFetch, 'POST /api/archive/ship', { storeId, after, ...pending })
  await pruneOutbox(link.store.db, pending.last)
}
