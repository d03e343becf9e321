// A company's network: tinyproxy, and servers behind it with certificates of a private authority.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { connect, type AddressInfo, type Socket } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { createServer } from 'node:tls'
import type { Profile } from '../e2e/support/profile'
import { startMcpServer } from './mcp-server'
import { startProgram } from './program'
import { startProvider } from './provider'
import { listen } from './site'

const NAMES = ['model', 'mcp', 'site', 'chat'].map((name) => `${name}.zod.test`)

function makeCertificates(folder: string) {
  const make = (name: string, ...more: string[]) =>
    execFileSync(
      'openssl',
      [
        ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' '),
        ...['-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more],
      ],
      { cwd: folder, stdio: 'pipe' },
    )
  make('authority')
  const names = `subjectAltName=${NAMES.map((name) => `DNS:${name}`)}`
  const signer = ['-CA', 'authority.pem', '-CAkey', 'authority.key']
  make('server', ...signer, '-addext', names, '-addext', 'basicConstraints=CA:FALSE')
  const [key, cert] = ['key', 'pem'].map((kind) => readFileSync(join(folder, `server.${kind}`)))
  return { key, cert }
}

/** Only the proxy can resolve the servers' names, so whatever reaches one has gone through it. */
export async function startCompanyNetwork() {
  const proxy = await startProgram('tinyproxy', (port, folder) => {
    const write = (name: string, content: string) => (
      writeFileSync(join(folder, name), content),
      join(folder, name)
    )
    const filter = write('filter', '\\.zod\\.test$\n')
    const config = `Port ${port}\nListen 127.0.0.1\nFilter "${filter}"\nFilterDefaultDeny Yes\n`
    const hosts = write('hosts', NAMES.map((name) => `127.0.0.1 ${name}\n`).join(''))
    return {
      args: ['-d', '-c', write('config', config)],
      env: { LD_PRELOAD: 'libnss_wrapper.so', NSS_WRAPPER_HOSTS: hosts },
    }
  })

  const ports = new Map<string, number>()
  const sockets: Socket[] = []
  const front = createServer(makeCertificates(proxy.folder), (socket) => {
    const inner = connect(ports.get(socket.servername as string)!, '127.0.0.1')
    for (const end of [socket, inner]) sockets.push(end.on('error', () => {}))
    socket.pipe(inner).pipe(socket)
  })
  await once(front.listen(0, '127.0.0.1'), 'listening')
  const urlOf = (name: string) =>
    `https://${name}.zod.test:${(front.address() as AddressInfo).port}`

  const posts: string[] = []
  const site = await listen(async (request, response) => {
    if (request.url === '/moved') return response.writeHead(302, { location: '/page' }).end()
    if (request.url === '/away') return response.writeHead(302, { location: urlOf('chat') }).end()
    if (request.method === 'POST') posts.push(await text(request))
    response.end('The intranet page.')
  })
  const calls = [
    { name: 'fetch_url', arguments: { url: `${urlOf('site')}/moved` } },
    { name: 'fetch_url', arguments: { url: `http://site.zod.test:${site.port}/page` } },
    { name: 'http_request', arguments: { method: 'POST', url: urlOf('site'), body: 'ticket=1' } },
    { name: 'work__whoami' },
  ]
  const provider = await startProvider(({ prompt, toolResults }) => {
    if (prompt.includes('away'))
      return { toolCalls: [{ name: 'fetch_url', arguments: { url: `${urlOf('site')}/away` } }] }
    return toolResults.length > 0 ? toolResults.join(' ') : { toolCalls: calls }
  })
  const mcp = await startMcpServer({ origin: urlOf('mcp') })
  const modelPort = Number(new URL(provider.baseUrl).port)
  for (const [name, port] of Object.entries({
    model: modelPort,
    mcp: mcp.port,
    site: site.port,
    chat: site.port,
  }))
    ports.set(`${name}.zod.test`, port)

  return {
    posts,
    urlOf,
    mcp,
    authority: join(proxy.folder, 'authority.pem'),
    env: {
      ...provider.env,
      OPENAI_BASE_URL: `${urlOf('model')}/v1`,
      https_proxy: proxy.origin,
      http_proxy: proxy.origin,
      no_proxy: '',
    },
    /** A task that uses the model, the web, an MCP server and a channel. Gives its run. */
    async doJob({ zod }: Profile) {
      await zod('channel', 'add', 'slack', `${urlOf('chat')}/hook`, '--default')
      const { host } = new URL(urlOf('site'))
      const grants = [
        `http_request:${host}`,
        `fetch_url:${host}`,
        `fetch_url:site.zod.test:${site.port}`,
        'work/whoami',
      ]
      await zod(
        'task',
        'add',
        '--name',
        'job',
        '--prompt',
        'Go',
        '--manual',
        ...grants.flatMap((grant) => ['--allow', grant]),
      )
      return JSON.parse(await zod('task', 'run', 'job', '--json'))
    },
    async close() {
      for (const socket of sockets) socket.destroy()
      front.close()
      await Promise.all([proxy, site, provider, mcp].map((server) => server.close()))
    },
  }
}
