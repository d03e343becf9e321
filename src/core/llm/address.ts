import { InputError } from '../util/errors'

const LOCAL_HOST =
  /^(localhost|\[::1\]|0\.0\.0\.0|(127|10)(\.\d+){3}|(192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+){2}|[^.]+|.+\.(local|lan|internal))$/

/** People paste the address of a route, where the base URL is wanted. */
const ROUTE = /(\/chat\/completions|\/responses|\/messages|\/models)?\/*$/

/** On this machine or its network, where a model may be slow and needs no internet. */
export const isLocal = (url: string): boolean => LOCAL_HOST.test(new URL(url).hostname)

/** The base URL that a pasted address means. */
export function parseBaseUrl(text: string): string {
  const typed = text.trim()
  const refuse = (why: string): InputError => new InputError(why, 'baseUrl')
  const hasScheme = typed.includes('://')
  const address = hasScheme ? typed : `http://${typed}`
  if (!/^https?:\/\/\S+$/i.test(address) || !URL.canParse(address)) {
    throw refuse('Enter an http or https address, such as https://api.example.com/v1.')
  }
  const url = new URL(hasScheme || isLocal(address) ? address : `https://${typed}`)
  if (url.username || url.password || url.search) {
    throw refuse('The address cannot hold a password or a query. Give the key on its own.')
  }
  return url.origin + url.pathname.replace(ROUTE, '').replace(/^\/api\/chat$/, '/v1')
}
