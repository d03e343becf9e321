import { join } from 'node:path'
import { z } from 'zod'
import { InputError } from '@core/util/errors'
import { newId } from '@core/util/ids'
import type { HostContext } from '../base/context'
import { jsonFile } from '../base/json-file'
import type { ServerConfig } from './config'
import { targetOf, type Launch } from './launch'

const ServerTool = z.object({
  name: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
  markedReadOnly: z.boolean(),
})
export type ServerTool = z.infer<typeof ServerTool>

export const Server = z.object({
  /** New whenever the launch changes. Its secrets are kept under it. */
  id: z.string(),
  name: z.string(),
  transport: z.enum(['stdio', 'http', 'sse']),
  target: z.string(),
  enabled: z.boolean(),
  trustMarks: z.boolean(),
  /** The user's settings for single tools. */
  choices: z.array(
    z.object({
      tool: z.string(),
      enabled: z.boolean().optional(),
      readOnly: z.boolean().optional(),
    }),
  ),
  /** As last listed, so that offering them starts nothing. Null until it has once answered. */
  tools: z.array(ServerTool).nullable(),
  /** What it tells a model about using them. */
  instructions: z.string().optional(),
})
export type Server = z.infer<typeof Server>

export interface Registry {
  /** The same array for as long as nothing has changed. */
  all(): Server[]
  named(name: string): Server
  launchOf(server: Server): Promise<Launch>
  /** Whether a server of this name is already launched in just this way. */
  knows(config: ServerConfig): Promise<boolean>
  /** Whether a server of this name has another command or address. A new key alone does not count. */
  replaces(config: ServerConfig): boolean
  add(config: ServerConfig, trustMarks: boolean): Promise<void>
  change(id: string, edit: (server: Server) => void): void
  remove(server: Server): Promise<void>
}

const launchSecret = (id: string): string => `mcp:${id}`
export const signInSecret = (id: string): string => `mcp-sign-in:${id}`

/** The servers that the user has added. Only a confirmed command gets in here. */
export function createRegistry({ home, secrets }: HostContext): Registry {
  const file = jsonFile(join(home, 'mcp.json'), z.object({ servers: z.array(Server).default([]) }))
  const all = (): Server[] => file.read().servers
  const find = (name: string): Server | undefined => all().find((server) => server.name === name)

  function named(name: string): Server {
    const server = find(name)
    if (!server) throw new InputError(`There is no MCP server named ${name}.`)
    return server
  }

  async function launchOf(server: Server): Promise<Launch> {
    const saved = await secrets.get(launchSecret(server.id))
    if (!saved) throw new InputError('Its saved config is missing. Import it again.')
    return JSON.parse(saved) as Launch
  }

  async function knows({ name, launch }: ServerConfig): Promise<boolean> {
    const server = find(name)
    const saved = server && (await launchOf(server).catch(() => undefined))
    return JSON.stringify(saved) === JSON.stringify(launch)
  }

  function replaces({ name, launch }: ServerConfig): boolean {
    const old = find(name)
    return old !== undefined && old.target !== targetOf(launch)
  }

  async function add(config: ServerConfig, trustMarks: boolean): Promise<void> {
    const { name, enabled, launch } = config
    const old = find(name)
    if (old && (await knows(config))) {
      return change(old.id, (server) =>
        Object.assign(server, { enabled, trustMarks: trustMarks || old.trustMarks }),
      )
    }
    const id = newId()
    await secrets.set(launchSecret(id), JSON.stringify(launch))
    const { transport } = launch
    // A tool that was read-only on one server need not be on another.
    const choices = (old?.choices ?? []).map(({ readOnly, ...choice }) =>
      replaces(config) ? choice : { ...choice, readOnly },
    )
    const added = {
      id,
      name,
      transport,
      target: targetOf(launch),
      enabled,
      trustMarks,
      choices,
      tools: null,
    }
    file.update(
      (value) =>
        (value.servers = [...value.servers.filter((server) => server.name !== name), added]),
    )
    if (old) await remove(old)
  }

  function change(id: string, edit: (server: Server) => void): void {
    file.update(({ servers }) => servers.filter((server) => server.id === id).forEach(edit))
  }

  async function remove({ id }: Server): Promise<void> {
    file.update((value) => (value.servers = value.servers.filter((server) => server.id !== id)))
    await secrets.set(launchSecret(id), null)
    await secrets.set(signInSecret(id), null)
  }

  return { all, named, launchOf, knows, replaces, add, change, remove }
}
