import type { Program } from '../../base/process-tree'
import type { Proxy } from './proxy'

/** What one sandboxed command may touch. All paths are absolute. */
export interface SandboxSpec {
  shell: string
  command: string
  env: NodeJS.ProcessEnv
  /** Where to find the programs that make the sandbox. */
  safePath: string
  cwd: string
  /** Zod's folder for this command. The command itself can write only in `temp`, which is inside. */
  scratch: string
  temp: string
  writable: string[]
  /** Beyond the system's own files: toolchains. */
  readable: string[]
  /** Inside the writable folders. */
  readOnly: string[]
  unmovable: string[]
  home: string
  profile: string
  hosts: string[]
}

/** An operating system's way to confine a command. */
export interface Platform {
  /** Why there is no sandbox here, and what to install. */
  problem(path: string): Promise<string | undefined>
  /** Why the sandbox cannot reach granted hosts, and what to install. */
  networkProblem(path: string): Promise<string | undefined>
  confine(spec: SandboxSpec): Promise<{ program: Program; proxy?: Proxy }>
}
