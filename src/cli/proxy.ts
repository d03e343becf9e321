import type { Dispatcher } from 'undici'
import type { Network } from '@host/base/context'

const isLoopback = ({ hostname }: URL): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)

/** curl takes `proxy:3128`, so people write that. */
const withScheme = (proxy = ''): string =>
  !proxy || proxy.includes('://') ? proxy : `http://${proxy}`

/** The proxy in `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, which Node's own fetch ignores. */
export function networkOf(env: NodeJS.ProcessEnv): Network {
  const httpProxy = withScheme(env.http_proxy || env.HTTP_PROXY)
  const httpsProxy = withScheme(env.https_proxy || env.HTTPS_PROXY) || httpProxy
  if (!httpsProxy) return {}
  const isProxied = (url: URL): boolean =>
    !isLoopback(url) && (url.protocol === 'https:' || httpProxy !== '')
  let dispatcher: Dispatcher | undefined
  return {
    isProxied: async (url) => isProxied(url),
    async fetch(input, init) {
      if (!isProxied(new URL(input instanceof Request ? input.url : input)))
        return fetch(input, init)
      const undici = await import('undici')
      const noProxy = env.no_proxy || env.NO_PROXY || ''
      // Many proxies allow a tunnel only to port 443, so plain http goes without one.
      dispatcher ??= new undici.EnvHttpProxyAgent({
        httpProxy,
        httpsProxy,
        noProxy,
        proxyTunnel: false,
      })
      return (undici.fetch as unknown as typeof fetch)(input, {
        ...init,
        dispatcher,
      } as RequestInit)
    },
  }
}
