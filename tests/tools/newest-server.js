// An MCP server that speaks only revision 2026-07-28. As a program, it does so over stdio.
import { fileURLToPath } from 'node:url'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'

export function newestServer() {
  const server = new McpServer({ name: 'newest', version: '1' })
  server.registerTool('hello', {}, () => ({
    content: [{ type: 'text', text: 'Hello from 2026.' }],
  }))
  return server
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  serveStdio(newestServer, { legacy: 'reject' })
