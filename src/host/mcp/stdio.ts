import { createInterface } from 'node:readline'
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import { restoreNumbers } from '@core/util/json'
import type { ProcessTree } from './process-tree'

/** The SDK's own transport cannot end a process tree, and drops what is not a message. */
export function stdioTransport(
  { child, end }: ProcessTree,
  log: (text: string) => void,
): Transport {
  const transport: Transport = {
    async start() {
      createInterface({ input: child.stdout }).on('line', (line) => {
        const message = parse(line)
        if (message) transport.onmessage?.(message)
        else log(`${line}\n`)
      })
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
  try {
    return deserializeMessage(line)
  } catch {
    return undefined
  }
}
