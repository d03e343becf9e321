import { InputError } from '@core/util/errors'

/**
 * An MCP server's sign-in ends on a loopback port of the daemon's, which a device's browser takes
 * for its own. The user pastes that address, and this hands its query to the port that waits.
 */
export async function relaySignIn(signInUrl: string | undefined, pasted: string): Promise<void> {
  const asked = new URL(signInUrl ?? 'about:blank').searchParams
  const redirect = asked.get('redirect_uri')
  const ended = new InputError('That sign-in has ended. Start it again.')
  if (!redirect) throw ended
  const query = new URLSearchParams(pasted.trim().replace(/^[^?]*\?|#.*$/g, ''))
  if (query.get('state') !== asked.get('state'))
    throw new InputError(
      `That is not where this sign-in ended. Paste the whole address, which starts with ${redirect}.`,
    )
  await fetch(`${redirect}?${query}`).catch(() => Promise.reject(ended))
}
