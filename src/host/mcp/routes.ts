import { z } from 'zod'
import type { McpImport, McpServer } from '@core/api/types'
import { revokeServerGrants } from '@core/policy/grants'
import { MINUTE_MS } from '@core/util/clock'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { confirmCommands, takeApproval } from './consent'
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
export function serveMcp(
  router: Router,
  context: HostContext,
  registry: Registry,
  servers: Servers,
): void {
  let signingIn = new AbortController()
  let importing = new AbortController()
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
    const { signal } = importing
    const preapproved = takeApproval(context.home, text)
    const { configs, errors } = (await import('./config')).parseConfig(text)
    const known = await Promise.all(configs.map(registry.knows))
    const commands = configs.filter(
      ({ launch }, index) => launch.transport === 'stdio' && !known[index],
    )
    const declined =
      preapproved || (await confirmCommands(context, commands, signal)) ? [] : commands
    if (signal.aborted) return { servers: [], errors }
    errors.push(...declined.map(({ name }) => ({ name, message: NOT_CONFIRMED })))
    const accepted = configs.filter((config) => !declined.includes(config))
    const notes: string[] = []
    for (const config of accepted) {
      const { name } = config
      if (registry.replaces(config) && (await revokeServerGrants(context.store, name, Date.now())))
        notes.push(
          `"${name}" is now a different server, so the grants for its tools were taken back.`,
        )
      await registry.add(config, trustMarks)
    }
    await servers.sweep()
    await Promise.all(
      accepted
        .filter(({ enabled }) => enabled)
        .map(({ name }) => servers.probe(registry.named(name))),
    )
    return {
      servers: views().filter((view) => accepted.some(({ name }) => name === view.name)),
      errors,
      ...(notes.length > 0 && { notes }),
    }
  }

  async function restart(server: Server): Promise<void> {
    await servers.peek(server)?.stop()
    if (server.enabled) await servers.probe(server)
  }

  /** Wraps the handler of a route that changes one server. */
  const changing =
    <T extends { name: string }>(work: (server: Server, input: T) => unknown) =>
    async (input: T): Promise<McpServer[]> => {
      await work(registry.named(input.name), input)
      await servers.sweep()
      return views()
    }

  serve(router, 'GET /api/mcp', null, views)
  serve(
    router,
    'GET /api/mcp/log',
    Named,
    ({ name }) => servers.peek(registry.named(name))?.logTail() ?? '',
  )
  serve(router, 'POST /api/mcp/import', Import, importConfig)
  serve(router, 'POST /api/mcp/import/cancel', null, () => {
    importing.abort()
    importing = new AbortController()
  })
  serve(
    router,
    'POST /api/mcp/remove',
    Named,
    changing(async (server) => {
      await revokeServerGrants(context.store, server.name, Date.now())
      await registry.remove(server)
    }),
  )
  serve(router, 'POST /api/mcp/restart', Named, changing(restart))
  serve(
    router,
    'POST /api/mcp/server',
    ServerChange,
    changing(({ id }, given) => registry.change(id, (server) => Object.assign(server, given))),
  )
  serve(
    router,
    'POST /api/mcp/tool',
    ToolChange,
    changing(({ id }, { name, ...given }) =>
      registry.change(id, ({ choices }) => {
        const earlier = choices.find(({ tool }) => tool === given.tool)
        if (earlier) Object.assign(earlier, given)
        else choices.push(given)
      }),
    ),
  )
  serve(
    router,
    'POST /api/mcp/sign-in',
    SignIn,
    changing(async (server, { clientId, clientSecret }) => {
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
    }),
  )
  serve(
    router,
    'POST /api/mcp/sign-out',
    Named,
    changing(async (server) => {
      await context.secrets.set(signInSecret(server.id), null)
      await restart(server)
    }),
  )
}
