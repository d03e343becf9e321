import { realpath } from 'node:fs/promises'
import type { Command } from 'commander'
import { allowFolder, importMcp, listMcp } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { createHostTools } from '@core/api/tools'
import type { McpServer } from '@core/api/types'
import { InputError } from '@core/util/errors'
import { MAX_TASK_FILE_BYTES } from '@core/util/limits'
import { action, type Cli, type Result } from '../action'
import { fullPath, readText } from '../files'
import { statusCell, table } from '../output/table'
import { inline, note, printable } from '../output/text'

/** A subcommand for each change: its route in the host, and what is sent beside the name. */
const CHANGES = [
  ['enable', 'switch a server on', 'server', { enabled: true }],
  ['disable', 'switch a server off', 'server', { enabled: false }],
  ['trust-marks', "believe a server's word that a tool only reads", 'server', { trustMarks: true }],
  ['sign-in', 'sign in to a server, in a browser', 'sign-in', {}],
  ['remove', 'forget a server, its secrets and its grants', 'remove', {}],
] as const

export function register(program: Command): void {
  program
    .command('tools')
    .description('list the tools, by the names that --allow and --tools take')
    .action(action(listTools))

  const folder = program.command('folder').description('choose the folders that tools may use')
  folder.command('list').description('list the allowed folders').action(action(listFolders))
  folder.command('add').description('allow a folder').argument('<dir>').action(action(addFolder))
  folder
    .command('remove')
    .description('stop allowing a folder')
    .argument('<dir>')
    .action(action(removeFolder))

  const mcp = program.command('mcp').description('add and list MCP servers')
  mcp
    .command('import')
    .description("add the servers of another client's config")
    .argument('<file>')
    .option('--yes', 'let its commands run, without asking')
    .option('--trust-marks', "believe a server's word that a tool only reads")
    .action(action(importServers))
  mcp
    .command('list')
    .description('list the servers')
    .action(action(async ({ hostFetch }) => serversResult(await listMcp(hostFetch))))
  for (const [name, description, route, change] of CHANGES) {
    mcp
      .command(name)
      .description(description)
      .argument('<server>', 'its name')
      .action(
        action(async ({ hostFetch }, server: string) =>
          serversResult(
            await callHost(hostFetch, `POST /api/mcp/${route}`, { name: server, ...change }),
          ),
        ),
      )
  }
}

async function listTools({ hostFetch }: Cli): Promise<Result> {
  const { OWN_TOOLS } = await import('@core/agent/tools')
  const { tools, problems } = await createHostTools(hostFetch).list(null)
  for (const problem of problems) note(inline(problem))
  const all = [
    ...OWN_TOOLS.map(({ name, description }) => ({ name, description, effect: 'own' })),
    ...tools.map(({ label, description, effect }) => ({ name: label, description, effect })),
  ]
  const grants: Record<string, string> = { act: 'needed', fetch: 'for other sites' }
  const rows = all.map(({ name, effect, description }) => [name, grants[effect] ?? '', description])
  return { json: all, text: () => table(['tool', 'grant', 'what it does'], rows) }
}

async function listFolders({ hostFetch }: Cli): Promise<Result> {
  const { allowed } = await callHost(hostFetch, 'GET /api/folders')
  return { json: allowed, text: () => allowed.map(inline).join('\n') || 'No folder is allowed.' }
}

async function addFolder(cli: Cli, dir: string): Promise<Result> {
  await allowFolder(cli.hostFetch, fullPath(dir, process.cwd()))
  return listFolders(cli)
}

async function removeFolder(cli: Cli, dir: string): Promise<Result> {
  const given = fullPath(dir, process.cwd())
  const path = await realpath(given).catch(() => given)
  const { allowed } = await callHost(cli.hostFetch, 'GET /api/folders')
  if (!allowed.includes(path)) throw new InputError(`${path} is not one of the allowed folders.`)
  await callHost(cli.hostFetch, 'POST /api/folders/remove', { path })
  return listFolders(cli)
}

async function importServers(
  { hostFetch, home }: Cli,
  file: string,
  { yes, trustMarks }: { yes?: boolean; trustMarks?: boolean },
): Promise<Result> {
  const text = await readText(file, (bytes) => {
    if (bytes > MAX_TASK_FILE_BYTES) throw new InputError(`${file} is too large for a config.`)
  })
  if (yes) (await import('@host/mcp/consent')).preapproveImport(home, text)
  const { servers, errors, notes = [] } = await importMcp(hostFetch, text, { trustMarks })
  for (const each of notes) note(inline(each))
  if (errors.length === 0) return serversResult(servers)
  const imported = servers.map(({ name }) => name).join(', ') || 'none'
  const causes = errors.map(({ name, message }) => `Server "${name}": ${message}`)
  throw new InputError(`${causes.join(' ')} (Imported: ${imported}.)`)
}

function serversResult(servers: McpServer[]): Result {
  const rows = servers.map(({ name, status, tools, target }) => [
    name,
    statusCell(status),
    String(tools.filter(({ enabled }) => enabled).length),
    target,
  ])
  const errors = servers.flatMap(({ name, error }) => (error ? [`${name}: ${error}`] : []))
  const none = 'No MCP servers. Add some with `zod mcp import FILE`.'
  return {
    json: servers,
    text: () =>
      [table(['name', 'status', 'tools', 'runs'], rows, none), ...errors.map(printable)].join('\n'),
  }
}
