import type { ServerCalls } from '@core/runner/thin-client'
import type { Batch, Committed, Store } from '@core/store/port'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { DAY_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'

const PREFIX = 'receipt/'
const KEPT_MS = 7 * DAY_MS
const PRUNED_AT_ONCE = 20

/**
 * Commits a page's batch at most once, however often it arrives. The receipt is a row of the same
 * commit, so it also outlives a crash between the commit and its answer.
 */
export async function commitOnce(
  store: Store,
  { expect, writes }: Batch,
  { sentAt, nonce }: Parameters<ServerCalls['commit']>[1],
  now: number,
): Promise<Committed | false> {
  const id = `${PREFIX}${Math.floor(sentAt)}/${nonce}`
  if (sentAt < now - KEPT_MS)
    throw new InputError('That change waited over a week to be sent. Check whether it was made.')
  const range = { from: PREFIX, to: `${PREFIX}${now - KEPT_MS - DAY_MS}`, limit: PRUNED_AT_ONCE }
  const outdated = await list(store, queries.all('counters', range))
  const committed = await store.commit({
    expect: [...expect, { table: 'counters', id, rev: null }],
    writes: [
      ...writes,
      { table: 'counters', id, value: { id, count: 1 } },
      ...outdated.map((old) => ({ table: 'counters' as const, id: old.id, value: null })),
    ],
  })
  if (committed) return committed
  const receipt = await store.get('counters', id)
  return receipt ? { rev: receipt.rev } : false
}
