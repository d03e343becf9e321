/**
 * Permission to use something without asking: a tool (`write_file`, `SERVER/TOOL`), one site
 * (`fetch_url:example.com`) or any public site (`fetch_url`).
 */
export type Grant = string

export const ANY_PUBLIC_SITE: Grant = 'fetch_url'

/** `host` is as `URL.host` gives it, with the port. */
export const siteGrant = (host: string): Grant => `${ANY_PUBLIC_SITE}:${host}`

export const ANY_PUBLIC_REQUEST: Grant = 'http_request'

/** Requests of any method to one host. */
export const requestGrant = (host: string): Grant => `${ANY_PUBLIC_REQUEST}:${host}`
