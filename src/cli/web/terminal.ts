import { hostname, userInfo } from 'node:os'
import { agrees } from '../output/question'
import { inline, note } from '../output/text'

let asking: Promise<unknown> = Promise.resolve()

/** Asks where a script in the page cannot answer, one question at a time. */
export function confirmInTerminal(
  question: string,
  detail: string,
  signal?: AbortSignal,
): Promise<boolean> {
  if (!process.stdin.isTTY) note(`Declined, as there is no terminal to ask in: ${inline(question)}`)
  const answer = asking.then(async () => {
    const isAgreed = !signal?.aborted && (await agrees(`\n${detail}\n${question}`, signal))
    if (signal?.aborted) note('\nThat request was cancelled in the app.')
    return isAgreed
  })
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
