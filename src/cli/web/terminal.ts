import { hostname, userInfo } from 'node:os'
import { createInterface } from 'node:readline/promises'

/** Control characters in what a page sent could redraw the question. */
const printable = (text: string): string =>
  text.replace(/[^\P{C}\n]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)

async function ask(question: string, detail: string): Promise<boolean> {
  console.log(`\n${printable(question)}\n${printable(detail)}`)
  if (!process.stdin.isTTY || process.stdin.readableEnded) {
    console.log('Declined, because there is no terminal to ask in. Start `zod web` in one.')
    return false
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout })
  // Ctrl-C and Ctrl-D close the prompt without an answer.
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
  const answer = await Promise.race([terminal.question('Allow? [y/N] ').catch(() => ''), closed])
  terminal.close()
  return /^y(es)?$/i.test(answer.trim())
}

let asking: Promise<unknown> = Promise.resolve()

/** Asks where a script in the page cannot answer, one question at a time. */
export function confirmInTerminal(question: string, detail: string): Promise<boolean> {
  const answer = asking.then(() => ask(question, detail))
  asking = answer
  return answer
}

export function announce(url: string, port: number): void {
  const login = `${userInfo().username}@${hostname()}`
  console.log(`Zod is ready at ${url}

From another computer, run this there and open the same address:
  ssh -N -L ${port}:127.0.0.1:${port} ${login}

Browser mode has no tray and no launch at login. Tasks run while a tab is open, and for a few
minutes after the last one closes. Stop with Ctrl-C.`)
}
