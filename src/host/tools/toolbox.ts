import type { HostTools } from '@core/api/tools'
import type { Access, HostCall, HostOutcome, Review, ToolList } from '@core/api/types'
import type { ToolResult } from '@core/schema'
import { InputError, messageOf } from '@core/util/errors'
import { parseExact, type JsonObject } from '@core/util/json'
import { causeIn } from '@core/util/text'
import type { DocumentReader } from '../readers/read'
import type { HostContext } from '../base/context'
import { faultOf } from '../base/web'
import { createActions } from './actions'
import { calculator } from './calculator'
import { changeTools } from './change-files'
import type { Commands } from './commands/commands'
import { runCommandTool, userCommandTool } from './commands/tools'
import { fetchUrl } from './fetch-url'
import { createFileJobs, findTools } from './files'
import type { Folders } from './folders'
import { searchHistory } from './history'
import { httpRequest } from './http-request'
import { createNamedSecrets, type NamedSecrets } from './named-secrets'
import { readFileTool } from './read-file'
import type { Skills } from './skills/library'
import { loadSkill } from './skills/tool'
import {
  cut,
  NeedsGrant,
  NotBegun,
  OutcomeUnknown,
  textOf,
  type MailTools,
  type McpTools,
  type Tool,
} from './tool'
import type { Undo } from './undo'
import type { WebSearch } from './web-search'

const MAX_RESULT_LENGTH = 100_000

export interface Toolbox extends Pick<HostTools, 'list' | 'review' | 'call' | 'recall'> {
  /** Calls a read-only tool for a watch, which gets the result uncut. */
  read(name: string, input: JsonObject, access: Access, signal: AbortSignal): Promise<string>
}

/** Every tool of the host, built in or from an MCP server, behind the port that runs use. */
export function createToolbox(
  context: HostContext,
  {
    folders,
    documents,
    undo,
    skills,
    search,
    mcp,
    mail,
    commands,
  }: {
    commands: Commands
    folders: Folders
    documents: DocumentReader
    undo: Undo
    skills: Skills
    search: WebSearch
    mcp: McpTools
    mail: MailTools
  },
): Toolbox {
  const actions = createActions(context)
  const fileJobs = createFileJobs(context)
  const skillTool = loadSkill(skills)
  const secrets = createNamedSecrets(context)
  const always = [
    calculator(context),
    withoutSecrets(fetchUrl(documents, secrets, context), secrets),
    withoutSecrets(httpRequest(secrets, context), secrets),
    searchHistory(context),
    readFileTool(folders, documents),
    ...findTools(context.home, folders, fileJobs),
    ...changeTools(folders, undo, fileJobs),
    skillTool,
    runCommandTool(commands),
  ]
  const unlisted = userCommandTool(commands)
  const builtIn = (): Tool[] => (search.choice().engine ? [...always, search.tool] : always)

  async function find(name: string): Promise<Tool> {
    const tool =
      [...builtIn(), ...(await mail([name])), unlisted].find(
        ({ schema }) => schema.name === name,
      ) ?? (await mcp.find(name))
    if (!tool) throw new InputError(`There is no tool named ${name}, or it is switched off.`)
    return tool
  }

  async function list(only: string[] | null, access?: Access): Promise<ToolList> {
    const { tools: fromServers, problems } = await mcp.list(only)
    const wanted = [...builtIn(), ...(await mail(only)), ...fromServers].filter(
      ({ schema }) => !only || only.includes(schema.label),
    )
    const tools: Tool[] = []
    const briefing = new Set<string>()
    for (const tool of wanted) {
      // A tool that a task names is offered anyway, so that its error says what is missing.
      if (access && !only && (await tool.isUsable?.(access)) === false) continue
      tools.push(tool)
      const brief = access && (await tool.brief?.(access))
      if (brief) briefing.add(brief)
    }
    return { tools: tools.map(({ schema }) => schema), problems, briefing: [...briefing] }
  }

  /** A skill that has files brings the tool that reads them, even to a task that narrows its tools. */
  async function listWithSkills(
    only: string[] | null,
    access?: Access,
    names: string[] = [],
  ): Promise<ToolList> {
    if (names.length === 0) return list(only, access)
    const loaded = skills.list().filter(({ name }) => names.includes(name))
    const hasFiles = loaded.some(({ files }) => files.length > 0)
    const listed = await list(only && hasFiles ? [...only, skillTool.schema.label] : only, access)
    const texts = await Promise.all(
      loaded.map(({ name }) => skills.read(name).catch(() => undefined)),
    )
    const readable = loaded.filter((_, place) => texts[place]).map(({ name }) => name)
    return {
      ...listed,
      briefing: [
        ...listed.briefing,
        ...texts.flatMap((text) => (text ? `Already loaded: ${text}` : [])),
      ],
      missingSkills: names.filter((name) => !readable.includes(name)),
    }
  }

  async function review({ name, arguments: input, access }: HostCall): Promise<Review> {
    const tool = await find(name)
    const { label, effect } = tool.schema
    if (tool.review) return { effect, ...(await tool.review(input, access)) }
    const isCovered = effect !== 'act' || access.grants.includes(label)
    return isCovered ? { effect } : { effect, question: { text: `Allow ${label}?`, grant: label } }
  }

  async function call(request: HostCall, signal: AbortSignal): Promise<HostOutcome> {
    const run = async (until: AbortSignal): Promise<ToolResult> => {
      const tool = await find(request.name)
      const { effect, question } = await review(request)
      if (effect === 'act' && !request.key)
        throw new InputError(`${request.name} is not read-only.`)
      if (question && !request.access.approved)
        throw new InputError(`${tool.schema.label} needs a grant or the user's approval.`)
      const { exactJson } = request
      const input =
        exactJson && tool.forwardsJson ? (parseExact(exactJson) as JsonObject) : request.arguments
      const output = await tool.run(input, request.access, until, request.step)
      const details = typeof output === 'string' ? {} : output
      return { status: 'ok', ...details, text: cut(textOf(output), MAX_RESULT_LENGTH) }
    }
    if (!request.key) {
      return run(signal).then(
        (result) => ({ result }),
        (error) =>
          error instanceof NeedsGrant
            ? { needs: error.grant, url: error.url.href }
            : { result: failedRead(error) },
      )
    }
    // An action outlives the runner that asked for it, so that the next one finds its result.
    const result = await actions.once(request.key, () =>
      run(new AbortController().signal).catch((error) =>
        error instanceof OutcomeUnknown ? 'unknown' : failed(error),
      ),
    )
    return result === 'unknown' ? { unknown: true } : { result }
  }

  const read: Toolbox['read'] = async (name, input, access, signal) => {
    const tool = await find(name)
    if (tool.schema.effect === 'act')
      throw new InputError(`${name} is not read-only, so it cannot be watched.`)
    const output = await tool.run(input, access, signal)
    if (typeof output !== 'string' && output.status === 'error')
      throw new InputError(causeIn(output.text))
    return textOf(output)
  }

  return {
    list: (only, _signal, access, names) => listWithSkills(only, access, names),
    review: (request) => review(request).catch((error) => ({ error: messageOf(error) })),
    call,
    recall: actions.recall,
    read,
  }
}

/** `download` blanks bytes, but a secret can also come out of a document or another encoding. */
const withoutSecrets = (tool: Tool, secrets: NamedSecrets): Tool => ({
  ...tool,
  async run(...args) {
    const [output, blank] = await Promise.all([tool.run(...args), secrets.blanker()])
    return typeof output === 'string' ? blank(output) : { ...output, text: blank(output.text) }
  },
})

function failed(error: unknown): ToolResult {
  if (error instanceof NotBegun) throw error
  return { status: 'error', text: `Error: ${cut(messageOf(error), MAX_RESULT_LENGTH)}` }
}

/** Only a read is worth trying again: an action's key would be answered from the record. */
export const failedRead = (error: unknown): ToolResult => ({
  ...failed(error),
  fault: faultOf(error),
})
