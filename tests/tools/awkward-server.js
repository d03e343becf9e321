// An MCP server with the bad habits of real ones. Its first argument marks its processes.
import { spawn } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const [mark, habit] = process.argv.slice(2)
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const text = (text) => ({ content: [{ type: 'text', text }] })

console.log('Awkward server 1.0, at your service')
process.stderr.write(`${'noise '.repeat(500_000)}\nstarted with ${process.env.API_KEY}\n`)
if (habit === 'stubborn' || habit === 'refuses') {
  const lingers = 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 120_000)'
  spawn(process.execPath, ['-e', lingers, mark], { stdio: 'ignore' })
}

const TOOLS = {
  'files.read/all': () => text('dotted'),
  files_read_all: () => text('plain'),
  [`long_${'x'.repeat(70)}_a`]: () => text('long a'),
  [`long_${'x'.repeat(70)}_b`]: () => text('long b'),
  fails: () => ({ ...text('The disk is on fire.'), isError: true }),
  structured: () => ({ content: [], structuredContent: { degrees: 21 } }),
  huge: () => text('x'.repeat(12_000_000)),
  pid: () => text(`${process.pid}`),
  hang: ({ path }) => appendFileSync(path, 'written\n'),
  crash: () => process.exit(1),
}
if (habit === 'echoes') TOOLS.request = (_, line) => text(line)
if (habit === 'floods') {
  TOOLS.flood = ({ stream, megabytes }) => {
    for (let n = 0; n < megabytes; n++) process[stream].write('x'.repeat(1_000_000))
    return text('written')
  }
}
const names =
  habit === 'many' ? Array.from({ length: 150 }, (_, n) => `tool${n}`) : Object.keys(TOOLS)
const inputSchema = {
  type: 'object',
  properties: { tags: { type: 'array' }, more: { type: 'object' } },
}
const tools = names.map((name) => ({ name, inputSchema: name === 'fails' ? inputSchema : {} }))

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion: habit === 'refuses' ? '1999-01-01' : protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'awkward', version: '1' },
  }),
  'tools/list': ({ cursor }) => ({
    tools: cursor ? tools.slice(3) : tools.slice(0, 3),
    nextCursor: 'more',
  }),
  'tools/call': (call, line) => TOOLS[call.name](call.arguments, line),
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const result = METHODS[method]?.(params, line)
  if (result) send({ id, result })
}
