import { createBirpc } from 'birpc'
import { InputError } from '../util/errors'
import type { Store } from './port'

/** Carries text both ways, in order: IPC, a WebSocket or a local socket. */
export interface RpcChannel {
  post(message: string): void
  on(listener: (message: string) => void): void
}

export interface RemoteStore extends Store {
  /** Call it when the channel ends. Calls in progress reject, and their outcome is unknown. */
  close(): void
}

interface Packet {
  /** The name of the function to call. */
  m?: unknown
  /** What was thrown. JSON would drop an Error's message. */
  e?: { name: string; message: string }
}

function serialize({ e, ...packet }: Packet): string {
  return JSON.stringify({ ...packet, e: e && { name: e.name, message: e.message } })
}

function deserialize(text: string): Packet {
  const { e, ...packet } = JSON.parse(text) as Packet
  // birpc uses it as a key where nothing catches an error, so an object could end the process.
  if (typeof packet.m === 'object') throw new Error('A call must name its function.')
  if (!e) return packet
  return { ...packet, e: e.name === 'InputError' ? new InputError(e.message) : Error(e.message) }
}

/** For birpc, so that an error arrives with its message. */
export const RPC_CODEC = { serialize, deserialize }

/** Answers the calls of a `connectStore` at the channel's other end. */
export function serveStore(store: Store, channel: RpcChannel): void {
  const methods: Store = {
    get: (table, id) => store.get(table, id),
    scan: (scan) => store.scan(scan),
    commit: (batch) => store.commit(batch),
  }
  // If a response cannot be sent, the caller has gone, so the error is ignored.
  createBirpc(methods, { ...channel, ...RPC_CODEC, onGeneralError: () => true })
}

export function connectStore(channel: RpcChannel): RemoteStore {
  const rpc = createBirpc<Store>(
    {},
    {
      ...channel,
      ...RPC_CODEC,
      timeout: 120_000,
      onTimeoutError() {
        throw new Error('The app did not answer within two minutes.')
      },
    },
  )
  const lost = (): Error => new Error('The connection to the app was lost.')
  const live = (): Store => {
    if (rpc.$closed) throw lost()
    return rpc as Store
  }
  return {
    get: async (table, id) => live().get(table, id),
    scan: async (scan) => live().scan(scan),
    commit: async (batch) => live().commit(batch),
    close: () => rpc.$close(lost()),
  }
}
