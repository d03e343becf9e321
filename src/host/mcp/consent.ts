import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { HostContext } from '../base/context'
import type { ServerConfig } from './config'
import { commandLine, type Command } from './launch'

const approvalPath = (home: string, text: string): string =>
  join(home, `mcp-consent-${createHash('sha256').update(text).digest('hex')}`)

/**
 * Approves one import of this config in advance. A page cannot, as it cannot write in the profile.
 */
export function preapproveImport(home: string, text: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 })
  writeFileSync(approvalPath(home, text), '')
}

export function takeApproval(home: string, text: string): boolean {
  const given = existsSync(approvalPath(home, text))
  if (given) rmSync(approvalPath(home, text), { force: true })
  return given
}

/** One question for all the commands, asked where no script in the page can answer it. */
export async function confirmCommands(
  context: HostContext,
  configs: ServerConfig[],
  signal?: AbortSignal,
): Promise<boolean> {
  const lines = configs.flatMap(({ name, launch }) =>
    launch.transport === 'stdio' ? [`${name}: ${describeCommand(launch)}`] : [],
  )
  if (lines.length === 0) return true
  const question = `Let Zod run ${lines.length === 1 ? 'this command' : 'these commands'}?`
  return context.confirm(
    question,
    `${lines.join('\n\n')}\n\nAn MCP server can do anything that you can on this computer.`,
    signal,
  )
}

/** Variables are named, since one such as NODE_OPTIONS changes what a command does. */
export function describeCommand(launch: Command): string {
  const variables = Object.keys(launch.env).map((name) => JSON.stringify(name))
  const where = launch.cwd ? `\n  in ${JSON.stringify(launch.cwd)}` : ''
  return `${commandLine(launch)}${where}${variables.length > 0 ? `\n  with ${variables.join(', ')} set` : ''}`
}
