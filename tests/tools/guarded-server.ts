import { createHash } from 'node:crypto'
import { startSite } from './support'

/** An MCP server behind OAuth, which is its own authorization server. */
export async function startGuarded({ registers = true } = {}) {
  const state = {
    token: 'token-1',
    refresh: 'refresh-1',
    session: 's1',
    challenge: '',
    calls: 0,
    cut: false,
  }
  const site = await startSite(({ url, method, headers, body }, response) => {
    const { pathname, searchParams } = new URL(url, site.url)
    const json = (value: object, status = 200) =>
      response
        .writeHead(status, { 'content-type': 'application/json', 'mcp-session-id': state.session })
        .end(JSON.stringify(value))
    if (pathname === '/about')
      return json({ resource: `${site.url}/mcp`, authorization_servers: [site.url] })
    if (pathname === '/.well-known/oauth-authorization-server') {
      return json({
        issuer: site.url,
        authorization_endpoint: `${site.url}/authorize`,
        token_endpoint: `${site.url}/token`,
        registration_endpoint: registers ? `${site.url}/register` : undefined,
        response_types_supported: ['code'],
      })
    }
    if (pathname === '/register') return json({ ...JSON.parse(body), client_id: 'registered' })
    if (pathname === '/authorize') {
      state.challenge = searchParams.get('code_challenge')!
      return response
        .writeHead(302, {
          location: `${searchParams.get('redirect_uri')}?code=c&state=${searchParams.get('state')}`,
        })
        .end()
    }
    if (pathname === '/token') {
      const form = new URLSearchParams(body)
      const proof = createHash('sha256')
        .update(form.get('code_verifier') ?? '')
        .digest('base64url')
      if (proof !== state.challenge && form.get('refresh_token') !== state.refresh)
        return json({ error: 'invalid_grant' }, 400)
      return json({ access_token: state.token, refresh_token: state.refresh, token_type: 'Bearer' })
    }
    if (pathname !== '/mcp' || method !== 'POST')
      return json({}, method === 'GET' && pathname === '/mcp' ? 405 : 404)
    if (headers.authorization !== `Bearer ${state.token}`) {
      return response
        .writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${site.url}/about"` })
        .end()
    }
    const { id, method: asked, params } = JSON.parse(body)
    const answer = (result: object) => json({ jsonrpc: '2.0', id, result })
    if (asked === 'initialize')
      return answer({ ...params, capabilities: { tools: {} }, serverInfo: params.clientInfo })
    if (headers['mcp-session-id'] !== state.session) return json({}, 404)
    if (asked === 'tools/list') return answer({ tools: [{ name: 'me' }] })
    if (asked !== 'tools/call') return response.writeHead(202).end()
    state.calls++
    return state.cut
      ? response.destroy()
      : answer({ content: [{ type: 'text', text: `You are ${state.token}` }] })
  })
  return { state, requests: site.requests, url: `${site.url}/mcp` }
}
