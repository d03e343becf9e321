import type { Grant } from './grant'

/** A named secret as the host describes it. Its value never leaves the host. */
export interface NamedSecret {
  name: string
  /** As `URL.host` gives them. One that may be reached without TLS starts with `http://`. */
  hosts: string[]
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
