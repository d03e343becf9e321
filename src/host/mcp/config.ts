import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser'
import { z } from 'zod'
import type { McpImport } from '@core/api/types'
import { InputError, messageOf } from '@core/util/errors'
import { describeIssues } from '../base/issues'
import { parseWebAddress } from '../base/web'
import type { Launch } from './launch'

const MAX_CONFIG_LENGTH = 1_000_000
const MAX_SERVERS = 100

export interface ServerConfig {
  name: string
  enabled: boolean
  launch: Launch
}

const Word = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String)
const Words = z.record(z.string(), Word).default({})
const Entry = z.object(
  {
    type: z.string().optional(),
    transport: z.string().optional(),
    command: z.string().trim().optional(),
    args: z.array(Word).default([]),
    env: Words,
    envFile: z.never('not supported; put the variables under "env"').optional(),
    cwd: z.string().optional(),
    url: z.string().optional(),
    serverUrl: z.string().optional(),
    httpUrl: z.string().optional(),
    headers: Words,
    disabled: z.boolean().default(false),
  },
  'expected an object with a "command" or a "url"',
)
const Group = z.record(z.string(), z.unknown())

/** Reads the `mcpServers` or `servers` of Claude Desktop, Cursor, VS Code and their like. */
export function parseConfig(text: string): {
  configs: ServerConfig[]
  errors: McpImport['errors']
} {
  const entries = Object.entries(serversIn(parseJson(text)))
  if (entries.length > MAX_SERVERS)
    throw new InputError(`A config may hold at most ${MAX_SERVERS} servers.`)
  const configs: ServerConfig[] = []
  const errors: McpImport['errors'] = []
  for (const [name, entry] of entries) {
    try {
      configs.push(configOf(name, entry))
    } catch (error) {
      errors.push({
        name,
        message: error instanceof z.ZodError ? describeIssues(error) : messageOf(error),
      })
    }
  }
  return { configs, errors }
}

function parseJson(given: string): unknown {
  if (given.length > MAX_CONFIG_LENGTH) throw new InputError('The config is larger than 1 MB.')
  if (!given.trim()) throw new InputError('The config is empty.')
  // A server's instructions often show it in a code fence, or without the braces around it.
  const text = given.replace(/^\uFEFF?(```\w*)?|```\s*$/g, '').replace(/^\s*".*/s, '{$&\n}')
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  if (!errors[0]) return value
  const line = text.slice(0, errors[0].offset).split(/\r\n?|\n/).length
  const problem = printParseErrorCode(errors[0].error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase()
  throw new InputError(`The config is not valid JSON: ${problem} on line ${line}.`)
}

function serversIn(config: unknown): Record<string, unknown> {
  const top = Group.safeParse(config).data ?? {}
  if (top.mcp && !isEntry(top.mcp)) return serversIn(top.mcp)
  const bare = Object.values(top).some(isEntry) ? top : undefined
  const servers = Group.safeParse(top.mcpServers ?? top.servers ?? bare).data ?? {}
  if (Object.keys(servers).length > 0) return servers
  throw new InputError('The config names no server under "mcpServers" or "servers".')
}

const isEntry = (value: unknown): boolean =>
  value instanceof Object && ('command' in value || 'url' in value)

function configOf(key: string, given: unknown): ServerConfig {
  // In a grant, a slash separates the server from the tool.
  const name = key.trim().replaceAll('/', '-')
  if (!/^\P{C}{1,64}$/u.test(name)) throw new InputError('A name takes 1 to 64 characters.')
  const entry = Entry.parse(given)
  refusePlaceholders(entry)
  return { name, enabled: !entry.disabled, launch: launchOf(entry) }
}

function launchOf(entry: z.infer<typeof Entry>): Launch {
  const { command, args, env, cwd, headers } = entry
  const address = entry.url ?? entry.serverUrl ?? entry.httpUrl
  if (command && address) throw new InputError('It has both a "command" and a "url". Keep one.')
  if (command) return { transport: 'stdio', command, args, env, cwd }
  if (!address) throw new InputError('It needs a "command" or a "url".')
  const type = (entry.type ?? entry.transport ?? 'http').trim().toLowerCase()
  if (!/^(sse|remote|(streamable[-_]?)?http)$/.test(type)) {
    throw new InputError(`With a "url", the type must be http or sse, and not ${type}.`)
  }
  for (const [header, value] of Object.entries(headers)) {
    if (!/^[\w-]+$/.test(header) || /[^\t -~]/.test(value)) {
      throw new InputError(`The header ${header} has a character that a header cannot hold.`)
    }
  }
  return { transport: type === 'sse' ? 'sse' : 'http', url: parseWebAddress(address).href, headers }
}

/** Filling them in would let a pasted config send this computer's variables anywhere. */
function refusePlaceholders({ args, ...rest }: z.infer<typeof Entry>): void {
  // Among arguments, a plain ${NAME} is for the command itself to expand.
  const found =
    /\$\{[\w:.-]+\}/.exec(JSON.stringify(rest)) ??
    /\$\{(\w+:[\w.-]+|workspaceFolder|userHome)\}/.exec(args.join(' '))
  if (found) throw new InputError(`Replace ${found[0]} with its value.`)
}
