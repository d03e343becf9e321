import {
  deserializeMessage,
  serializeMessage,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/client'
import { restoreNumbers } from '@core/util/json'
import type { ProcessTree } from '../base/process-tree'

const MAX_LINE_LENGTH = 32_000_000
const TOO_LONG = `Error: Zod stopped it for writing more than ${MAX_LINE_LENGTH / 1e6} MB with no line end.`
/** More than the log keeps. */
const MAX_LOGGED_LENGTH = 64_000

/** The SDK's own transport cannot end a process tree, and drops what is not a message. */
export function stdioTransport(
  { child, end }: ProcessTree,
  log: (text: string) => void,
): Transport {
  let unfinished = ''

  function receive(chunk: string): void {
    const lines = chunk.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() ?? ''
    let other = ''
    for (const line of lines) {
      const message = parse(line)
      if (message) transport.onmessage?.(message)
      else other += `${line}\n`
    }
    if (other) log(other.slice(-MAX_LOGGED_LENGTH))
    if (unfinished.length <= MAX_LINE_LENGTH) return
    // That line may be an answer, which a call would otherwise wait for until its time is up.
    unfinished = ''
    child.stdout.destroy()
    child.stderr.destroy()
    log(`\n${TOO_LONG}\n`)
    void end()
  }

  const transport: Transport = {
    async start() {
      child.stdout.setEncoding('utf8').on('data', receive)
      child.stderr.setEncoding('utf8').on('data', log)
      // A write fails when the server has gone, which its exit reports.
      child.stdin.on('error', () => void end())
      child.once('exit', () => void end())
      child.once('close', () => transport.onclose?.())
    },
    async send(message) {
      child.stdin.write(restoreNumbers(serializeMessage(message)))
    },
    close: end,
  }
  return transport
}

function parse(line: string): JSONRPCMessage | undefined {
  // A failed parse is slow, and a server may print a million lines of something else.
  if (!line.includes('"jsonrpc"')) return undefined
  try {
    return deserializeMessage(line)
  } catch {
    return undefined
  }
}
