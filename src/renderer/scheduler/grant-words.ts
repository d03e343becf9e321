import { describePermission } from '@core/policy/access'
import type { Grant } from '@core/schema'

export function grantLabel(grant: Grant): string {
  if (grant === 'write_file') return 'Write files in its folders'
  if (grant === 'edit_file') return 'Edit files in its folders'
  if (grant === 'append_row') return 'Add rows to CSV files in its folders'
  if (grant === 'move_file') return 'Move files in its folders'
  return describePermission(grant).replace(/^./, (first) => first.toUpperCase())
}
