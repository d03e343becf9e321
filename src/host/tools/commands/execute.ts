import { once } from 'node:events'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { startTree, type Program } from '../../base/process-tree'
import { createCapture, type Capture } from './output'

const MAX_OUTPUT_LENGTH = 12_000
const MAX_STDOUT_LENGTH = 95_000
const MAX_STDERR_LENGTH = 1_000
/** How long output may still come, once the command itself has ended. */
const LINGER_MS = 1_000

export interface Execution {
  /** Null if the signal ended it. */
  status: number | null
  stdout: Capture
  stderr: Capture
  /** Both streams, in the order in which they came. */
  output: Capture
  /** It ended, but something that it had started was still holding its output open. */
  leftRunning: boolean
}

export interface ExecuteOptions {
  /** Standard input. */
  input?: string
  signal: AbortSignal
  /** For output that is useless when cut: up to this much is kept, and more ends the program. */
  maxStdout?: number
  /** Gets the output at the start, to read it while it grows. */
  onStart?(output: Capture): void
}

/** Runs a program to its end. Nothing that it started in its process group is left. */
export async function execute(
  program: Program,
  { input = '', signal, maxStdout, onStart }: ExecuteOptions,
): Promise<Execution> {
  const captures = {
    stdout: createCapture(maxStdout ?? MAX_STDOUT_LENGTH),
    stderr: createCapture(MAX_STDERR_LENGTH),
    output: createCapture(MAX_OUTPUT_LENGTH),
  }
  if (signal.aborted) return { ...captures, status: null, leftRunning: false }
  const { child, end } = await startTree(program)
  onStart?.(captures.output)
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text: string) => {
      if (maxStdout && captures.stdout.isCut()) return
      captures[name].add(text)
      captures.output.add(text)
      if (maxStdout && captures.stdout.isCut()) void end()
    })
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(input)

  const stop = (): void => void end()
  signal.addEventListener('abort', stop)
  const closed = once(child, 'close').then(() => true)
  const exited = once(child, 'exit')
  if (signal.aborted) stop()
  const [code, killedBy] = (await exited) as [number | null, NodeJS.Signals]
  const status = signal.aborted ? null : (code ?? 128 + constants.signals[killedBy])
  signal.removeEventListener('abort', stop)

  const leftRunning = !(await Promise.race([closed, sleep(LINGER_MS, false, { ref: false })]))
  // A service that a command starts on purpose, such as ssh-agent, is meant to stay.
  await end({ spareDaemons: !program.tempFolder })
  child.stdout.destroy()
  child.stderr.destroy()
  return { ...captures, status, leftRunning }
}
