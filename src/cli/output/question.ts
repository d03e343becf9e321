import { printable } from './text'

/** False where there is no terminal to ask in. */
export async function agrees(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false
  const { createInterface } = await import('node:readline/promises')
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  // The prompt swallows Ctrl-C, which means "stop" and not "go on without it".
  terminal.once('SIGINT', () => {
    terminal.close()
    process.stderr.write('\n')
    process.kill(process.pid, 'SIGINT')
  })
  // Ctrl-D closes the prompt without an answer.
  const closed = new Promise<string>((done) => terminal.once('close', () => done('')))
  const answer = await Promise.race([
    terminal.question(`${printable(question)} [y/N] `).catch(() => ''),
    closed,
  ])
  terminal.close()
  return /^y(es)?$/i.test(answer.trim())
}
