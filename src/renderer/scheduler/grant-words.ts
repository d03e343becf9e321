import { describeGrant } from '@core/grants'
import type { Grant } from '@core/records'

export function grantLabel(grant: Grant): string {
  if (grant === 'write_file') return 'Write files in its folders'
  return describeGrant(grant).replace(/^./, (first) => first.toUpperCase())
}
