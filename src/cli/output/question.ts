import { Writable } from 'node:stream'
import { printable } from './text'

/** Empty where there is no terminal to ask in. What is typed for a secret is not shown. */
export async function ask(
  question: string,
  { isSecret = false, signal }: { isSecret?: boolean; signal?: AbortSignal } = {},
): Promise<string> {
  if (!process.stdin.isTTY) return ''
  const { createInterface } = await import('node:readline/promises')
  const hidden = {
    output: new Writable({ write: (_text, _encoding, done) => done() }),
    terminal: true,
  }
  const terminal = createInterface({
    input: process.stdin,
    ...(isSecret ? hidden : { output: process.stderr }),
  })
  if (isSecret) process.stderr.write(question)
  // The prompt swallows Ctrl-C, which means "stop" and not "go on without it".
  terminal.once('SIGINT', () => {
    terminal.close()
    process.stderr.write('\n')
    process.kill(process.pid, 'SIGINT')
  })
  // Ctrl-D closes the prompt without an answer.
  const closed = new Promise<string>((done) => terminal.once('close', () => done('')))
  const answer = await Promise.race([
    terminal.question(question, { signal }).catch(() => ''),
    closed,
  ])
  terminal.close()
  if (isSecret) process.stderr.write('\n')
  return answer
}

/** False where there is no terminal to ask in. */
export const agrees = async (question: string, signal?: AbortSignal): Promise<boolean> =>
  /^y(es)?$/i.test((await ask(`${printable(question)} [y/N] `, { signal })).trim())
