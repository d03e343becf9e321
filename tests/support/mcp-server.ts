import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js'
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js'
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js'
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { listen } from './site'

/** The SDK's own HTTP server behind the SDK's own OAuth. `origin` is its address as clients see it. */
export async function startMcpServer({ origin = '' } = {}) {
  const site = await listen()
  const url = new URL('/mcp', origin || site.origin)
  const provider = new DemoInMemoryAuthProvider()
  const app = createMcpExpressApp({ allowedHosts: [url.hostname, '127.0.0.1'] })
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url }))
  const resourceMetadataUrl = `${url.origin}/.well-known/oauth-protected-resource/mcp`
  app.all(
    '/mcp',
    requireBearerAuth({ verifier: provider, resourceMetadataUrl }),
    async (request, response) => {
      const server = new McpServer({ name: 'work', version: '1' })
      server.registerTool('whoami', {}, ({ authInfo }) => ({
        content: [{ type: 'text', text: `Signed in to ${authInfo!.resource}` }],
      }))
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
      await server.connect(transport)
      await transport.handleRequest(request, response, request.body)
    },
  )
  site.server.on('request', app)
  return {
    ...site,
    url: url.href,
    /** As the user's browser does, which is outside Zod's network settings. */
    async signIn(page: string) {
      const { pathname, search } = new URL(page)
      await fetch(site.origin + pathname + search)
    },
  }
}
