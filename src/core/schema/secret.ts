import type { Grant } from './grant'

/** A named secret as the host describes it. Its value never leaves the host. */
export interface NamedSecret {
  name: string
  /** As `URL.host` gives them. One that may be reached without TLS starts with `http://`. */
  hosts: string[]
  /** Its value is a whole address at one of those hosts, such as a private calendar's. */
  isAddress?: boolean
}

export const SECRET_NAME = /^[A-Za-z][\w-]{0,63}$/
// In a URL, its braces and spaces may be percent-encoded.
const PLACEHOLDER = /(?:\{\{|%7B%7B)(?: |%20)*secret\.([\w-]+)(?: |%20)*(?:\}\}|%7D%7D)/gi

export const secretPlaceholder = (name: string): string => `{{secret.${name}}}`

export const secretGrant = (name: string): Grant => `secret:${name}`

export const replaceSecrets = (text: string, valueOf: (name: string) => string): string =>
  text.replace(PLACEHOLDER, (_, name: string) => valueOf(name))

export const secretsNamedIn = (text: string): string[] => [
  ...new Set([...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name)),
]

/** The secret's name, if an address is nothing but its placeholder. */
export function secretAddressIn(address: string): string | undefined {
  const names = secretsNamedIn(address)
  return replaceSecrets(address.trim(), () => '\0') === '\0' ? names[0] : undefined
}
