import type { Grant } from '../schema'

export const ANY_PUBLIC_SITE: Grant = 'fetch_url'

/** `host` is as `URL.host` gives it, with the port. */
export const siteGrant = (host: string): Grant => `${ANY_PUBLIC_SITE}:${host}`

/** Words that follow "it may". */
export function describeGrant(grant: Grant): string {
  if (grant === ANY_PUBLIC_SITE) return 'fetch any public site'
  const lead = siteGrant('')
  return grant.startsWith(lead) ? `fetch ${grant.slice(lead.length)}` : `use ${grant}`
}
