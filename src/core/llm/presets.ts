import type { ProtocolId } from '../schema'

export interface Preset {
  id: string
  name: string
  baseUrl: string
  /** Where the user gets a key. A preset without one needs none. */
  keysUrl?: string
  /** What its address is spoken to in, when that is not `chat`. */
  protocol?: ProtocolId
  /** Its model list has no sizes or prices, so a run does not wait for it. */
  listsNamesOnly?: true
}

/** The provider that `OPENAI_BASE_URL` and `OPENAI_API_KEY` give. */
export const ENVIRONMENT_ID = 'environment'

export const CUSTOM: Preset = { id: 'custom', name: 'Custom', baseUrl: '' }

export const OPENAI: Preset = {
  id: 'openai',
  name: 'OpenAI',
  baseUrl: 'https://api.openai.com/v1',
  keysUrl: 'https://platform.openai.com/api-keys',
  protocol: 'responses',
  listsNamesOnly: true,
}

export const OLLAMA: Preset = {
  id: 'ollama',
  name: 'Ollama',
  baseUrl: 'http://127.0.0.1:11434/v1',
  protocol: 'ollama',
}

/** What Ollama gives a request that names no size, unless its user or a large GPU has raised it. */
export const OLLAMA_DEFAULT_CONTEXT = 4_096

export const LM_STUDIO: Preset = {
  id: 'lm-studio',
  name: 'LM Studio',
  baseUrl: 'http://127.0.0.1:1234/v1',
}

export const PRESETS: Preset[] = [
  OPENAI,
  {
    id: 'openrouter',
    name: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    keysUrl: 'https://openrouter.ai/settings/keys',
  },
  {
    id: 'anthropic',
    name: 'Anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    keysUrl: 'https://platform.claude.com/settings/keys',
    protocol: 'anthropic',
  },
  {
    id: 'gemini',
    name: 'Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keysUrl: 'https://aistudio.google.com/apikey',
    listsNamesOnly: true,
  },
  {
    id: 'deepseek',
    name: 'DeepSeek',
    baseUrl: 'https://api.deepseek.com',
    keysUrl: 'https://platform.deepseek.com/api_keys',
    listsNamesOnly: true,
  },
  {
    id: 'groq',
    name: 'Groq',
    baseUrl: 'https://api.groq.com/openai/v1',
    keysUrl: 'https://console.groq.com/keys',
  },
  {
    id: 'mistral',
    name: 'Mistral',
    baseUrl: 'https://api.mistral.ai/v1',
    keysUrl: 'https://console.mistral.ai/api-keys',
  },
  OLLAMA,
  LM_STUDIO,
  { id: 'llama-cpp', name: 'llama.cpp', baseUrl: 'http://127.0.0.1:8080/v1' },
  CUSTOM,
]

export const presetOf = (id: string): Preset => PRESETS.find((preset) => preset.id === id) ?? CUSTOM

/** For a server that is known only by its address. Ollama is told by its port, on any machine. */
export function presetAt(baseUrl: string): Preset {
  const { origin, port } = new URL(baseUrl)
  if (port === new URL(OLLAMA.baseUrl).port) return OLLAMA
  const isAt = (preset: Preset): boolean => `${preset.baseUrl}/`.startsWith(`${origin}/`)
  return PRESETS.find(isAt) ?? CUSTOM
}
