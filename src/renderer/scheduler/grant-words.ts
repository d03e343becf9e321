import type { Grant } from '@core/records'

export function describeGrant(grant: Grant): string {
  if (grant === 'fetch_url') return 'Fetch any public site'
  if (grant === 'write_file') return 'Write files in its folders'
  return grant.startsWith('fetch_url:') ? grant.replace('fetch_url:', 'Fetch ') : `Use ${grant}`
}
