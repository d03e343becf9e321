import { describePermission } from '@core/policy/access'
import type { Grant } from '@core/schema'

export function grantLabel(grant: Grant): string {
  if (grant === 'write_file') return 'Write files in its folders'
  return describePermission(grant).replace(/^./, (first) => first.toUpperCase())
}
