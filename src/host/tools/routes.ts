import { z } from 'zod'
import type { HostCall, HostOutcome } from '@core/api/types'
import { jsonObject } from '@core/schema'
import { InputError } from '@core/util/errors'
import { checkAttachmentSize } from '@core/util/limits'
import type { DocumentReader } from '../readers/read'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { createCommands, type Commands } from './commands/commands'
import { serveCommands } from './commands/routes'
import { createFolders, type Folders } from './folders'
import { createNamedSecrets } from './named-secrets'
import { createSkills } from './skills/library'
import { serveSkills } from './skills/routes'
import type { MailTools, McpTools } from './tool'
import { createToolbox, type Toolbox } from './toolbox'
import { createUndo } from './undo'
import { createWebSearch, SearchChoiceSchema } from './web-search'

export const AccessSchema = z.object({
  grants: z.array(z.string()),
  folders: z.array(z.string()),
  noFolders: z.boolean().optional(),
  approved: z.boolean().optional(),
  timeZone: z.string().optional(),
})
const List = z.object({
  only: z.array(z.string()).nullable(),
  access: AccessSchema.optional(),
  skills: z.array(z.string()).optional(),
})
const Call = z.object({
  name: z.string(),
  arguments: jsonObject,
  exactJson: z.string().optional(),
  access: AccessSchema,
  key: z.string().optional(),
  step: z.object({ runId: z.string(), key: z.string(), leftMs: z.number().optional() }).optional(),
})
const Recall = z.object({ key: z.string(), intendedAt: z.number() })
const Folder = z.object({ path: z.string() })
const OfRun = z.object({ runId: z.string() })
const Named = z.object({ name: z.string() })
const Secret = Named.extend({ hosts: z.array(z.string()), value: z.string() })
const Search = SearchChoiceSchema.extend({ key: z.string().optional() })

const FOLDER_NOT_CONFIRMED =
  'That folder was not confirmed. From a terminal, use: zod folder add PATH'

/** Is told what runs do to files, so that a task which watches a folder knows its own. */
export interface OutputTracker {
  during(call: HostCall, act: () => Promise<HostOutcome>): Promise<HostOutcome>
  /** Undo has put these files back. */
  restored(runId: string, paths: string[]): Promise<void>
}

export function serveTools(
  router: Router,
  context: HostContext,
  {
    documents,
    mcp,
    mail,
    outputs,
  }: { documents: DocumentReader; mcp: McpTools; mail: MailTools; outputs: OutputTracker },
): { folders: Folders; commands: Commands; toolbox: Toolbox } {
  const folders = createFolders(context.home)
  const secrets = createNamedSecrets(context)
  const undo = createUndo(context.home)
  const skills = createSkills(context.home)
  const search = createWebSearch(context)
  const commands = createCommands(context, folders)
  serveCommands(router, commands)
  const toolbox = createToolbox(context, {
    commands,
    folders,
    documents,
    undo,
    skills,
    search,
    mcp,
    mail,
  })

  /** Asks outside the page, where a script cannot answer. */
  async function confirmFolder(path: string): Promise<void> {
    const detail = `${path}\n\nChats and tasks can then read the files in it, and write them with your approval or a grant.`
    if (!(await context.confirm('Let Zod use this folder?', detail)))
      throw new InputError(FOLDER_NOT_CONFIRMED)
  }

  serve(router, 'POST /api/tools/list', List, ({ only, access, skills }, { signal }) =>
    toolbox.list(only, signal, access, skills),
  )
  serve(router, 'POST /api/tools/review', Call, (call, { signal }) => toolbox.review(call, signal))
  serve(router, 'POST /api/tools/call', Call, (call, { signal }) =>
    outputs.during(call, () => toolbox.call(call, signal)),
  )
  serve(router, 'POST /api/tools/recall', Recall, ({ key, intendedAt }) =>
    toolbox.recall(key, intendedAt),
  )

  serve(router, 'GET /api/folders', null, () => ({
    allowed: folders.list(),
    canPick: !!context.pickFolder,
  }))
  serve(router, 'POST /api/folders/allow', Folder, ({ path }, { fromPage }) =>
    folders.allow(path, fromPage ? confirmFolder : undefined),
  )
  serve(router, 'POST /api/folders/pick', null, async () => {
    const path = await context.pickFolder?.()
    return path ? folders.allow(path) : null
  })
  serve(router, 'POST /api/folders/remove', Folder, ({ path }) => {
    folders.remove(path)
    return null
  })

  serve(router, 'GET /api/undo', OfRun, ({ runId }) => undo.stateOf(runId))
  serve(router, 'POST /api/undo', OfRun, async ({ runId }) => {
    const states = await undo.undo(runId)
    await outputs.restored(
      runId,
      states.flatMap(({ undone, path, from = path }) => (undone ? from : [])),
    )
    return states
  })

  serve(router, 'GET /api/secrets', null, secrets.list)
  serve(router, 'POST /api/secrets/set', Secret, ({ value, ...secret }) =>
    secrets.set(secret, value).then(secrets.list),
  )
  serve(router, 'POST /api/secrets/remove', Named, ({ name }) =>
    secrets.remove(name).then(secrets.list),
  )

  serveSkills(router, context, skills)

  serve(router, 'GET /api/web-search', null, search.choice)
  serve(router, 'POST /api/web-search/test', null, async (_, { signal }) => {
    await search.search('weather', signal)
  })
  serve(router, 'POST /api/web-search', Search, async ({ key, ...choice }) => {
    await search.choose(choice, key)
    return search.choice()
  })

  router.post('/api/attachments', async ({ req }) => {
    const name = z.string().parse(req.query('name'))
    const bytes = Buffer.from(await req.arrayBuffer())
    checkAttachmentSize(name, bytes.length)
    if (bytes.length === 0) throw new InputError(`${name} is empty.`)
    return Response.json(await documents.attachment(name, bytes, req.raw.signal))
  })
  return { folders, commands, toolbox }
}
