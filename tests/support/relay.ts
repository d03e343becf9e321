import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'

/** A TCP relay to a loopback port, which can fail as a phone's network does. */
export async function startRelay(targetPort: number, latencyMs = 0) {
  const links = new Set<{ sockets: Socket[]; isSocket: boolean; up: boolean; down: boolean }>()
  let isDown = false
  const server = createServer((client) => {
    if (isDown) return client.destroy()
    const target = connect(targetPort, '127.0.0.1')
    const link = { sockets: [client, target], isSocket: false, up: true, down: true }
    client.once('data', (bytes) => (link.isSocket = /^upgrade: websocket/im.test(String(bytes))))
    links.add(link)
    const carry = (from: Socket, to: Socket, way: 'up' | 'down') => {
      const later = (work: () => void) => link[way] && setTimeout(work, latencyMs / 2)
      from.setNoDelay().on('data', (bytes) => later(() => to.write(bytes)))
      from.on('error', () => {}).on('close', () => later(() => to.end()))
    }
    carry(client, target, 'up')
    carry(target, client, 'down')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const cut = () => links.forEach(({ sockets }) => sockets.forEach((socket) => socket.destroy()))
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The open WebSockets still carry requests, but no answer, and never close. */
    loseAnswers: () => links.forEach((link) => (link.down = !link.isSocket)),
    cut,
    /** While it is down, new connections are refused. */
    setDown: (down: boolean) => void (isDown = down),
    close: () => new Promise((closed) => (server.close(closed), cut())),
  }
}
