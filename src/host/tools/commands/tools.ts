import { z } from 'zod'
import type { Access, Review } from '@core/api/types'
import {
  commandGrant,
  isCommandGrant,
  NO_SANDBOX,
  RUN_COMMAND,
  USER_COMMAND,
  userCommandPermission,
} from '@core/policy/commands'
import { InputError } from '@core/util/errors'
import { commandProblem } from '@core/util/command'
import { defineTool, type Tool, type ToolOutput } from '../tool'
import { ownFolders, type CommandResult, type Commands } from './commands'

const NOT_CONFIRMED = 'The approval of this command was not confirmed outside the page.'

/** The model's tool. */
export function runCommandTool({ consent, status, run }: Commands): Tool {
  /** Where there is no sandbox, the grant for any command covers nothing. */
  async function isGranted(
    command: string,
    { grants }: Access,
    sandboxed: boolean,
  ): Promise<boolean> {
    for (const grant of [commandGrant(command), ...(sandboxed ? [RUN_COMMAND] : [])])
      if (grants.includes(grant) && (await consent.has(grant))) return true
    return false
  }

  return defineTool({
    name: RUN_COMMAND,
    description:
      'Run a shell command in the first folder, to its end. Its sandbox can write only the folders, and reach only granted hosts. /tmp and ~ are not kept.',
    effect: 'act',
    input: { command: z.string() },
    async brief({ grants }) {
      if (!grants.some(isCommandGrant)) return undefined
      const { noSandbox } = await status()
      if (noSandbox === null && grants.includes(RUN_COMMAND)) return undefined
      const exact =
        'Only commands that are granted word for word run unasked. Add nothing to one, not even cd or a pipe.'
      return noSandbox === null ? exact : `This computer has no sandbox. ${exact}`
    },
    async review({ command }, access): Promise<Review> {
      checkCommand(command)
      const { noSandbox } = await status()
      if (await isGranted(command, access, noSandbox === null)) return {}
      const text =
        noSandbox === null
          ? 'Run this command in the sandbox?'
          : `Run this command with your rights? There is no sandbox: ${noSandbox}`
      return { question: { text, grant: commandGrant(command), sandboxed: noSandbox === null } }
    },
    async run({ command }, access, signal, step) {
      const { noSandbox } = await status()
      const isLetOut = !!access.approved && access.grants.includes(NO_SANDBOX)
      const sandboxed = noSandbox === null && !isLetOut
      const isAllowed = access.approved
        ? consent.takeApproval(command, sandboxed)
        : await isGranted(command, access, sandboxed)
      if (!isAllowed) throw new InputError(NOT_CONFIRMED)

      const result = await run({ command, sandboxed, access, signal, step })
      const unconfined = `A command ran with your rights, as there is no sandbox: ${noSandbox}`
      return report(result, noSandbox === null ? [] : [unconfined])
    },
  })
}

/** A task's own command, or a harness's. When it succeeds, its result is its standard output. */
export function userCommandTool({ consent, run }: Commands): Tool {
  return defineTool({
    name: USER_COMMAND,
    description: 'Run a command that the user wrote.',
    effect: 'act',
    input: {
      command: z.string(),
      input: z.string().optional(),
      env: z.record(z.string().regex(/^ZOD_EVENT_\w+$/), z.string()).optional(),
    },
    async review({ command }, { grants }): Promise<Review> {
      checkCommand(command)
      const grant = userCommandPermission(command)
      if (grants.includes(grant) && (await consent.has(grant))) return {}
      return { question: { text: 'Run this command with your rights?', grant } }
    },
    async run({ command, input, env }, access, signal, step) {
      if (!consent.takeApproval(command, false)) throw new InputError(NOT_CONFIRMED)
      const request = { command, input, sandboxed: false, access: ownFolders(access), signal, step }
      const result = await run({ ...request, env })
      if (result.status !== 0) return report(result)
      const { stdout, stderr, notes } = result
      if (stdout.isCut()) notes.push("The middle of a command's output was cut: it was too long.")
      if (stderr.text()) notes.push(`On standard error, the command wrote: ${stderr.text()}`)
      return { text: stdout.text(), notes }
    },
  })
}

function checkCommand(command: string): void {
  const problem = commandProblem(command)
  if (problem) throw new InputError(problem)
}

function report(
  { status, ending, output, notes }: CommandResult,
  forUser: string[] = [],
): ToolOutput {
  return {
    status: status === 0 ? 'ok' : 'error',
    text: [ending, output.text(), ...notes.map((note) => `[${note}]`)].filter(Boolean).join('\n'),
    notes: [...notes, ...forUser],
  }
}
