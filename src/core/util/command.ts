/** Well under what a system takes as one argument. */
const MAX_COMMAND_LENGTH = 30_000

/** Why a text cannot be given to a shell. */
export function commandProblem(command: string): string | undefined {
  if (!command.trim()) return 'The command is empty.'
  if (command.includes('\0')) return 'A command cannot contain a NUL character.'
  if (/\{\{ *secret\./.test(command))
    return 'A named secret goes only to its hosts, so a command cannot use one.'
  if (command.length <= MAX_COMMAND_LENGTH) return undefined
  return `The command is too long: the limit is ${MAX_COMMAND_LENGTH.toLocaleString('en')} characters. Put it in a script.`
}
