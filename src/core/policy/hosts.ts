import { replaceSecrets } from '../schema/secret'

const WITH_SCHEME = /^https?:\/\//i
const BARE_HOST = /^(localhost|\d+(\.\d+){3}|[a-z0-9.-]+\.[a-z]{2,})(:\d+)?(\/|$)/i
// Some of these are top-level domains too, but whoever types `notes.md` does not mean a site.
const FILE_NAME =
  /\.(md|sh|py|rs|pl|zip|mov|cc|so|ps|tf|java|[ct]sv|txt|pdf|json|ya?ml|log|ics|docx|xlsx|png|jpe?g)$/i

/** The sites that a text names, as `URL.host` gives them, each with its `www.` twin. */
export function typedHosts(text: string): string[] {
  const hosts = new Set<string>()
  // `{{ secret.news }}` would read as a site.
  for (const token of replaceSecrets(text, () => '{}').split(/[\s<>"'`(),;|]+/)) {
    const word = token.slice(0, 2_000).replace(/[.:!?*\]]{1,5}$/, '')
    const bare = BARE_HOST.test(word) && !FILE_NAME.test(word)
    const url = WITH_SCHEME.test(word) ? word : bare ? `https://${word}` : ''
    if (!URL.canParse(url)) continue
    const { host, hostname } = new URL(url)
    hosts.add(host)
    if (/\.[a-z]+$/.test(hostname) && !host.startsWith('www.')) hosts.add(`www.${host}`)
  }
  return [...hosts]
}
