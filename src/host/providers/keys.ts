import type { Endpoint } from '@core/api/types'
import { ENVIRONMENT_ID } from '@core/llm/presets'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { environmentKey } from '../base/environment'
import { LockedSecretError } from '../base/secrets'

type Keeper = Pick<HostContext, 'secrets' | 'env'>

interface SavedKey {
  origin: string
  key: string
}

const nameOf = (providerId: string): string => `provider/${providerId}`

export const hasKey = ({ secrets }: Keeper, providerId: string): boolean =>
  secrets.has(nameOf(providerId))

/** Without a key, forgets the saved one. */
export function saveKey({ secrets }: Keeper, { id, baseUrl, key }: Endpoint): Promise<void> {
  const saved = key && ({ origin: new URL(baseUrl).origin, key: clean(key) } satisfies SavedKey)
  return secrets.set(nameOf(id), saved ? JSON.stringify(saved) : null)
}

/** The page names the address, so a key that followed it could be sent anywhere. */
export async function keyFor(keeper: Keeper, endpoint: Endpoint): Promise<string | undefined> {
  const { origin } = new URL(endpoint.baseUrl)
  const key = endpoint.key ?? (await keptKey(keeper, endpoint, origin))
  return key && clean(key)
}

async function keptKey(
  { secrets, env }: Keeper,
  { id, baseUrl }: Endpoint,
  origin: string,
): Promise<string | undefined> {
  if (id === ENVIRONMENT_ID) return environmentKey(env, origin)
  let text: string | undefined
  try {
    text = await secrets.get(nameOf(id))
  } catch (error) {
    if (!(error instanceof LockedSecretError)) throw error
    const standIn = environmentKey(env, origin)
    if (standIn) return standIn
    throw new InputError(
      `The API key cannot be read. ${error.message} Set OPENAI_API_KEY, with OPENAI_BASE_URL=${baseUrl}.`,
    )
  }
  if (text === undefined) return environmentKey(env, origin)
  const saved = JSON.parse(text) as SavedKey
  if (saved.origin === origin) return saved.key
  throw new InputError(`The API key was saved for ${saved.origin}. Enter it again for ${origin}.`)
}

function clean(typed: string): string {
  const key = typed.trim().replace(/^Bearer\s+/i, '')
  if (/^[!-~]+$/.test(key)) return key
  throw new InputError('The API key holds a space or a character that no key has. Copy it again.')
}
