// The permissions to run commands, and how the host is told of them.
import { callHost, type HostFetch } from '../api/client'
import type { Decision, Grant, Run } from '../schema'
import { InputError } from '../util/errors'
import { parseGrant } from './parse-grants'

/** The model's tool, and the grant for any command in the sandbox. */
export const RUN_COMMAND = 'run_command'
/** Runs what the user wrote, with the user's rights. No model is offered it. */
export const USER_COMMAND = 'command'
/** Goes with a call that the user approved to run outside the sandbox. */
export const NO_SANDBOX: Grant = 'no_sandbox'

/** Lets the model run this one command. */
export const commandGrant = (text: string): Grant => `${RUN_COMMAND}:${text.trim()}`
/** Lets a command that the user wrote run, with the user's rights. */
export const userCommandPermission = (text: string): string => `${USER_COMMAND}:${text.trim()}`

const textAfter = (prefix: string, id: string): string | undefined =>
  id.startsWith(prefix) ? id.slice(prefix.length) : undefined

export const grantedCommandIn = (id: string): string | undefined => textAfter(commandGrant(''), id)
export const userCommandIn = (id: string): string | undefined =>
  textAfter(userCommandPermission(''), id)

export const isCommandTool = (name: string): boolean =>
  name === RUN_COMMAND || name === USER_COMMAND

/** For the model: any command, or one. */
export const isCommandGrant = (id: string): boolean =>
  id === RUN_COMMAND || grantedCommandIn(id) !== undefined

export const isCommandPermission = (id: string): boolean =>
  isCommandGrant(id) || userCommandIn(id) !== undefined

/** Why the model's commands have no sandbox. The host is asked only if a permission is about them. */
export async function whyNoSandbox(
  hostFetch: HostFetch,
  permissions: { id: string }[],
): Promise<string | null> {
  if (!permissions.some(({ id }) => isCommandGrant(id))) return null
  return (await callHost(hostFetch, 'GET /api/commands/status')).noSandbox
}

/**
 * The host keeps its own list of commands, and runs no other unasked. This adds the commands among
 * these permissions. For a page, the host first asks the user outside it, and throws on a no.
 */
export async function allowCommands(hostFetch: HostFetch, ids: string[]): Promise<void> {
  const permissions = ids.filter(isCommandPermission)
  if (permissions.length > 0) await callHost(hostFetch, 'POST /api/commands/allow', { permissions })
}

/** Call this before `decide`, so that the host accepts the commands that the answer approves. */
export async function confirmApprovedCommands(
  hostFetch: HostFetch,
  { waiting }: Pick<Run, 'waiting'>,
  answer: Decision | Record<string, Decision>,
): Promise<void> {
  for (const { stepKey, name, arguments: input, grant, kind, sandboxed } of waiting?.asks ?? []) {
    const decision = typeof answer === 'string' ? answer : answer[stepKey]
    // A task that the agent sets up can come with grants.
    if (kind === 'task' && decision !== 'reject' && Array.isArray(input.allow))
      await allowCommands(hostFetch, input.allow.map(String).map(parseGrant).filter(isCommandGrant))
    const isCommand = kind !== 'step' && isCommandTool(name)
    if (!isCommand || decision === 'reject' || decision === 'done') continue
    const promisedSandbox = sandboxed && decision !== 'unsandboxed'
    const status = promisedSandbox && (await callHost(hostFetch, 'GET /api/commands/status'))
    if (status && status.noSandbox)
      throw new InputError(
        `This was to run in the sandbox, and there is none now: ${status.noSandbox}`,
      )
    if (decision === 'always' && grant) await allowCommands(hostFetch, [grant])
    else
      await callHost(hostFetch, 'POST /api/commands/approve', {
        command: String(input.command),
        sandboxed: name === RUN_COMMAND && decision !== 'unsandboxed',
      })
  }
}
