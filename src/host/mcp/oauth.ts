import type {
  OAuthClientInformationMixed,
  OAuthClientProvider,
  OAuthDiscoveryState,
  OAuthTokens,
} from '@modelcontextprotocol/client'
import type { Secrets } from '../base/context'
import { signInSecret } from './registry'

export interface Credentials {
  redirectUrl: string
  client?: OAuthClientInformationMixed
  tokens?: OAuthTokens
}

/** The SDK's view of some credentials. It calls `save` whenever it has new tokens. */
export function oauthProvider(
  credentials: Credentials,
  save: () => Promise<void>,
): OAuthClientProvider {
  let verifier = ''
  let discovered: OAuthDiscoveryState | undefined
  return {
    // Its warnings are for developers. The user is told when a sign-in is needed.
    sdkLogger: { warn: () => undefined },
    redirectUrl: credentials.redirectUrl,
    clientMetadata: {
      client_name: 'Zod',
      redirect_uris: [credentials.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => credentials.client,
    saveClientInformation: (client) => void (credentials.client = client),
    tokens: () => credentials.tokens,
    saveTokens(tokens) {
      credentials.tokens = tokens
      return save()
    },
    invalidateCredentials: () => void (credentials.tokens = undefined),
    saveCodeVerifier: (given) => void (verifier = given),
    codeVerifier: () => verifier,
    saveDiscoveryState: (state) => void (discovered = state),
    discoveryState: () => discovered,
    // A run never opens a browser. It reports that a sign-in is needed.
    redirectToAuthorization: () => undefined,
  }
}

/** The user's earlier sign-in to a server, which renews its own tokens. */
export async function savedSignIn(
  secrets: Secrets,
  serverId: string,
): Promise<{ provider: OAuthClientProvider; secrets(): string[] } | undefined> {
  const saved = await secrets.get(signInSecret(serverId))
  if (!saved) return undefined
  const credentials = JSON.parse(saved) as Credentials
  return {
    provider: oauthProvider(credentials, () =>
      secrets.set(signInSecret(serverId), JSON.stringify(credentials)),
    ),
    secrets: () =>
      [
        credentials.tokens?.access_token,
        credentials.tokens?.refresh_token,
        credentials.client?.client_secret,
      ].filter((secret) => secret !== undefined),
  }
}
