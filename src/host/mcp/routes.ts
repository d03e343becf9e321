import { Hono } from 'hono'
import { z } from 'zod'
import type { McpImport, McpServer } from '@core/api/tools'
import { MINUTE_MS } from '@core/util/clock'
import type { HostContext } from '../base/context'
import { confirmCommands, takeVoucher } from './consent'
import { signInSecret, type Registry, type Server } from './registry'
import type { Servers } from './servers'
import { toolViews } from './tools'

const SIGN_IN_LIMIT_MS = 5 * MINUTE_MS
const NOT_CONFIRMED =
  'Its command was not confirmed. From a terminal, use: zod mcp import FILE --yes'

const Import = z.object({ text: z.string(), trustMarks: z.boolean() })
const Named = z.object({ name: z.string() })
const ServerChange = Named.extend({
  enabled: z.boolean().optional(),
  trustMarks: z.boolean().optional(),
})
const ToolChange = Named.extend({
  tool: z.string(),
  enabled: z.boolean().optional(),
  readOnly: z.boolean().optional(),
})
const SignIn = Named.extend({
  clientId: z.string().trim().optional(),
  clientSecret: z.string().trim().optional(),
})

/** Each change is answered with all the servers as they then are. */
export function mcpRoutes(context: HostContext, registry: Registry, servers: Servers): Hono {
  let signingIn = new AbortController()
  context.onClose(() => signingIn.abort())

  function views(): McpServer[] {
    const tools = toolViews(registry.all())
    return registry.all().map((server, index) => {
      const { name, transport, target, enabled, trustMarks } = server
      const { status = 'idle', error = null } = servers.peek(server) ?? {}
      const signedIn = context.secrets.has(signInSecret(server.id))
      return {
        name,
        transport,
        target,
        enabled,
        trustMarks,
        status: enabled ? status : 'disabled',
        error,
        signedIn,
        tools: tools[index] ?? [],
      }
    })
  }

  async function importConfig({ text, trustMarks }: z.infer<typeof Import>): Promise<McpImport> {
    const vouched = takeVoucher(context.home, text)
    const { configs, errors } = (await import('./config')).parseConfig(text)
    const known = await Promise.all(configs.map(registry.knows))
    const commands = configs.filter(
      ({ launch }, index) => launch.transport === 'stdio' && !known[index],
    )
    const declined = vouched || (await confirmCommands(context, commands)) ? [] : commands
    errors.push(...declined.map(({ name }) => ({ name, message: NOT_CONFIRMED })))
    const accepted = configs.filter((config) => !declined.includes(config))
    for (const config of accepted) await registry.add(config, trustMarks)
    await servers.sweep()
    await Promise.all(
      accepted
        .filter(({ enabled }) => enabled)
        .map(({ name }) => servers.probe(registry.named(name))),
    )
    return {
      servers: views().filter((view) => accepted.some(({ name }) => name === view.name)),
      errors,
    }
  }

  async function restart(server: Server): Promise<void> {
    await servers.peek(server)?.stop()
    if (server.enabled) await servers.probe(server)
  }

  const routes = new Hono()
  function change<T extends { name: string }>(
    path: string,
    input: z.ZodType<T>,
    work: (server: Server, input: T) => unknown,
  ): void {
    routes.post(path, async (c) => {
      const given = input.parse(await c.req.json())
      await work(registry.named(given.name), given)
      await servers.sweep()
      return c.json(views())
    })
  }

  routes.get('/', (c) => c.json(views()))
  routes.get('/log', (c) =>
    c.json(servers.peek(registry.named(Named.parse(c.req.query()).name))?.logTail() ?? ''),
  )
  routes.post('/import', async (c) => c.json(await importConfig(Import.parse(await c.req.json()))))
  change('/remove', Named, registry.remove)
  change('/restart', Named, restart)
  change('/server', ServerChange, ({ id }, given) =>
    registry.change(id, (server) => Object.assign(server, given)),
  )
  change('/tool', ToolChange, ({ id }, { name, ...given }) =>
    registry.change(id, ({ choices }) => {
      const earlier = choices.find(({ tool }) => tool === given.tool)
      if (earlier) Object.assign(earlier, given)
      else choices.push(given)
    }),
  )
  change('/sign-in', SignIn, async (server, { clientId, clientSecret }) => {
    signingIn.abort()
    signingIn = new AbortController()
    const signal = AbortSignal.any([signingIn.signal, AbortSignal.timeout(SIGN_IN_LIMIT_MS)])
    const { signIn } = await import('./sign-in')
    await signIn(context, {
      serverId: server.id,
      launch: await registry.launchOf(server),
      clientId,
      clientSecret,
      signal,
    })
    await restart(server)
  })
  change('/sign-out', Named, async (server) => {
    await context.secrets.set(signInSecret(server.id), null)
    await restart(server)
  })
  return routes
}
