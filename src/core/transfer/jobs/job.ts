import type { TaskSpec } from '../task-options'

/** One entry in another scheduler's file. */
export interface Job {
  /** How the preview names it: `Line 4`, or `"Digest"`. */
  place: string
  /** Absent for an entry that makes no task. */
  spec?: TaskSpec
  /** What has no equal in Zod, as sentences. */
  differences: string[]
}

export interface JobFile {
  jobs: Job[]
  /** What holds for all of them. */
  notes: string[]
}

export const leftOut = (place: string, why: string): Job => ({
  place,
  differences: [`Left out. ${why}`],
})

/** For a job that had no time limit. Zod's default of 15 minutes would cut a backup short. */
export const LONG_DEADLINE = '24 hours'

/** One word for a POSIX shell. */
export const shellWord = (text: string): string =>
  /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`

interface Surroundings {
  variables: [name: string, value: string][]
  folder?: string
  /** The lines of its standard input. */
  input?: string[]
}

/** A task has only a command's text, so that is where the rest goes. The user agrees to all of it. */
export function commandWith(command: string, { variables, folder, input }: Surroundings): string {
  const assignments = variables.map(([name, value]) => `${name}=${shellWord(value)}`)
  // A comment at the command's end would take the bracket with it.
  const group = `(${command}${command.includes('#') ? '\n' : ''})`
  return [
    assignments.length > 0 && `export ${assignments.join(' ')}`,
    folder && `cd ${shellWord(folder)} || exit`,
    input ? `printf '%s\\n' ${input.map(shellWord).join(' ')} | ${group}` : command,
  ]
    .filter(Boolean)
    .join('; ')
}

export const isVariableName = (name: string): boolean => /^[a-z_]\w*$/i.test(name)
