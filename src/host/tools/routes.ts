import { Hono } from 'hono'
import { z } from 'zod'
import { checkAttachmentSize } from '@core/api/tools'
import { InputError } from '@core/util/errors'
import { isObject, type JsonObject } from '@core/util/json'
import { readBytes } from '../attachments/read'
import type { HostContext } from '../base/context'
import { createRegistry } from '../mcp/registry'
import { mcpRoutes } from '../mcp/routes'
import { createServers } from '../mcp/servers'
import { createMcpTools } from '../mcp/tools'
import { webhookRoutes } from '../webhooks/routes'
import { createFolders } from './folders'
import { createToolbox } from './toolbox'
import { createWebSearch, SearchChoice } from './web-search'

// Not `z.record`, which makes a copy without a key named `__proto__`.
const Arguments = z.custom<JsonObject>(isObject, 'expected an object')
const Access = z.object({ grants: z.array(z.string()), folders: z.array(z.string()) })
const List = z.object({ only: z.array(z.string()).nullable() })
const Call = z.object({
  name: z.string(),
  arguments: Arguments,
  exactJson: z.string().optional(),
  access: Access,
  key: z.string().optional(),
})
const Recall = z.object({ key: z.string(), intendedAt: z.number() })
const Observe = z.object({
  access: Access,
  source: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('url'), url: z.string(), selector: z.string().optional() }),
    z.object({ kind: z.literal('path'), path: z.string() }),
    z.object({ kind: z.literal('tool'), tool: z.string(), arguments: Arguments }),
  ]),
})
const Folder = z.object({ path: z.string() })
const Search = SearchChoice.extend({ key: z.string().optional() })

export interface FolderSettings {
  allowed: string[]
  /** The host can show the system's folder dialog. */
  canPick: boolean
}

/** Mounted at `/api`. */
export function toolRoutes(context: HostContext): Hono {
  const folders = createFolders(context.home)
  const search = createWebSearch(context)
  const registry = createRegistry(context)
  const servers = createServers(context, registry)
  const toolbox = createToolbox(context, {
    folders,
    search,
    mcp: createMcpTools(registry, servers),
  })
  const folderSettings = (): FolderSettings => ({
    allowed: folders.list(),
    canPick: !!context.pickFolder,
  })

  return new Hono()
    .post('/tools/list', async (c) =>
      c.json(await toolbox.list(List.parse(await c.req.json()).only)),
    )
    .post('/tools/call', async (c) =>
      c.json(await toolbox.call(Call.parse(await c.req.json()), c.req.raw.signal)),
    )
    .post('/tools/recall', async (c) => {
      const { key, intendedAt } = Recall.parse(await c.req.json())
      return c.json(await toolbox.recall(key, intendedAt))
    })
    .post('/tools/observe', async (c) => {
      const { source, access } = Observe.parse(await c.req.json())
      return c.json(await toolbox.observe(source, access, c.req.raw.signal))
    })
    .get('/folders', (c) => c.json(folderSettings()))
    .post('/folders/allow', async (c) =>
      c.json(await folders.allow(Folder.parse(await c.req.json()).path)),
    )
    .post('/folders/pick', async (c) => {
      const path = await context.pickFolder?.()
      return c.json(path ? await folders.allow(path) : null)
    })
    .post('/folders/remove', async (c) => {
      folders.remove(Folder.parse(await c.req.json()).path)
      return c.json(null)
    })
    .get('/web-search', (c) => c.json(search.choice()))
    .post('/web-search', async (c) => {
      const { key, ...choice } = Search.parse(await c.req.json())
      await search.choose(choice, key)
      return c.json(search.choice())
    })
    .post('/attachments', async (c) => {
      const name = z.string().parse(c.req.query('name'))
      const bytes = Buffer.from(await c.req.arrayBuffer())
      checkAttachmentSize(name, bytes.length)
      if (bytes.length === 0) throw new InputError(`${name} is empty.`)
      return c.json(await readBytes(name, bytes))
    })
    .route('/mcp', mcpRoutes(context, registry, servers))
    .route('/webhooks', webhookRoutes(context))
}
