import { execFile } from 'node:child_process'

/** The computer that a service is installed on. */
export interface Machine {
  platform: NodeJS.Platform
  user: { uid: number; username: string; homedir: string }
  env: NodeJS.ProcessEnv
  /** Where `/etc` and `/run` are. */
  root: string
  /** The program and script that start `zod`. */
  zod: string[]
}

export interface Service {
  /** What the service manager runs. */
  command: string[]
  /** These go in the unit, which other users can read. */
  variables: Record<string, string>
  /** The variables that may be secret, in a form that both systemd and `sh` read. */
  environmentFile: string
}

export interface ServiceState {
  running: boolean
  /** In the manager's own words. */
  state: string
  pid: number | null
}

/** systemd or launchd, for the service of one profile. */
export interface ServiceManager {
  name: string
  unitFile: string
  logCommand: string
  unitOf(service: Service): string
  /** Throws a message for the user if this manager cannot be used here. */
  check(): Promise<void>
  /** Starts the unit that is in `unitFile`, in place of a running one, now and at each boot. */
  start(): Promise<void>
  /** Stops it for good, and deletes `unitFile`. */
  remove(): Promise<void>
  state(): Promise<ServiceState>
  lastLog(): Promise<string>
  /** Why it would not be running after a reboot with nobody logged in, if so. */
  bootProblem(): Promise<string | undefined>
}

/** Tells the units that Zod wrote from those that a person did. */
export const WRITTEN_BY_ZOD = 'Written by `zod service install`, which replaces it when run again.'

/** Gives the program's output. A failure has what the program said as its message. */
export function runOn({ env }: Machine, program: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { env }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout.trim())
      const reason = stderr.trim() || error.message
      reject(new Error(`\`${[program, ...args].join(' ')}\` failed: ${reason}`))
    })
  })
}
