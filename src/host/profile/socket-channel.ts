import type { WebSocket } from 'ws'
import type { RpcChannel } from '@core/store/remote'

/** An import is one commit, and may be larger than the library's default limit. */
export const SOCKET_OPTIONS = { maxPayload: 0, perMessageDeflate: false }

export function channelOf(socket: WebSocket): RpcChannel {
  return {
    post: (message) => socket.send(message),
    on: (listener) => void socket.on('message', (data) => listener(String(data))),
  }
}
