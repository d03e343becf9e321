import { pagesOf } from '@core/store/archive'
import type { Store } from '@core/store/port'

export async function everything(store: Store) {
  const rows = []
  for await (const page of pagesOf(store)) rows.push(...page)
  return rows
}
