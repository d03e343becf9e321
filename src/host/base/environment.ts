import type { Environment } from '@core/api/types'
import { parseBaseUrl } from '@core/llm/address'
import { CUSTOM, ENVIRONMENT_ID, OPENAI, presetAt } from '@core/llm/presets'
import { PROTOCOL_IDS, type ProtocolId } from '@core/schema'
import { oneOf, within } from '@core/transfer/values'
import { InputError, messageOf } from '@core/util/errors'

export function environmentOf(env: NodeJS.ProcessEnv): Environment {
  const model = env.ZOD_MODEL?.trim() || null
  const baseUrl = baseUrlOf(env)
  if (!baseUrl) return { provider: null, model }
  const preset = presetAt(baseUrl)
  const name = preset === CUSTOM ? new URL(baseUrl).host : preset.name
  const models = model ? [{ id: model }] : []
  const protocol = protocolIn(env)
  return {
    provider: { id: ENVIRONMENT_ID, name, preset: preset.id, baseUrl, protocol, models },
    model,
  }
}

function protocolIn(env: NodeJS.ProcessEnv): ProtocolId | undefined {
  const given = env.ZOD_PROTOCOL?.trim()
  return given ? within('ZOD_PROTOCOL', () => oneOf(given, PROTOCOL_IDS)) : undefined
}

/** `OPENAI_API_KEY` belongs to the origin of `OPENAI_BASE_URL`, and goes to no other. */
export function environmentKey(env: NodeJS.ProcessEnv, origin: string): string | undefined {
  const baseUrl = baseUrlOf(env)
  if (!baseUrl || new URL(baseUrl).origin !== origin) return undefined
  return env.OPENAI_API_KEY?.trim() || undefined
}

function baseUrlOf(env: NodeJS.ProcessEnv): string | undefined {
  if (!env.OPENAI_BASE_URL?.trim()) return env.OPENAI_API_KEY?.trim() ? OPENAI.baseUrl : undefined
  try {
    return parseBaseUrl(env.OPENAI_BASE_URL)
  } catch (error) {
    throw new InputError(`OPENAI_BASE_URL cannot be used. ${messageOf(error)}`)
  }
}
