import type { ProtocolId } from '../../schema'
import { anthropic } from './anthropic'
import { chat } from './chat'
import { ollama } from './ollama'
import type { Protocol } from './protocol'
import { responses } from './responses'

export const PROTOCOLS: Record<ProtocolId, Protocol> = { chat, responses, anthropic, ollama }
