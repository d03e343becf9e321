import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { append, newSession } from '@core/delivery/sessions'
import { transact, type AppContext } from '@core/store/transact'
import { newDraft } from '@core/tasks/draft'
import { putTask } from '@core/tasks/save'

/** The same numbers in [0, 1) for the same seed. */
export function seeded(seed: number) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647
}

export function addTasks({ store, clock }: AppContext, drafts: Parameters<typeof newDraft>[0][]) {
  const now = clock.now()
  return transact(store, async (tx) => {
    for (const draft of drafts) await putTask(tx, newDraft({ notify: 'never', ...draft }), now)
  })
}

export const RARE_WORD = 'quokka'
const PER_SESSION = 100

/** Sessions of a hundred messages each, of which one in all has the rare word. */
export async function addMessages({ store, clock }: AppContext, count: number) {
  const random = seeded(1)
  const words = () =>
    Array.from({ length: 40 }, () => `w${Math.floor(random() ** 3 * 20_000).toString(36)}`).join(
      ' ',
    )
  for (let n = count / PER_SESSION - 1; n >= 0; n--) {
    const at = clock.now() - n * 60_000
    const messages = Array.from({ length: PER_SESSION }, (_, place) => {
      const base = {
        id: `m${n}-${place}`,
        text: `${words()} ${n === 50 && place === 0 ? RARE_WORD : `end${n}x${place}`}`,
      }
      return place % 2 === 0
        ? { ...base, role: 'user' as const, origin: 'typed' as const, attachments: [] }
        : { ...base, role: 'assistant' as const, report: null }
    })
    const session = newSession({ id: `s${n}`, title: `Session ${n}.`, written: true }, at)
    await transact(store, (tx) =>
      tx.put('sessions', { ...append(tx, session, messages, at), unread: false }),
    )
  }
}

export const hourlyTasks = (count: number) =>
  Array.from({ length: count }, (_, n) => ({
    prompt: `Task ${n}.`,
    schedule: { kind: 'every' as const, everyMs: 3_600_000 },
  }))

// English that neither repeats nor compresses unusually well: the words of the docs, in random order.
const WORDS = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .flatMap((name) => readFileSync(join('docs', name), 'utf8').match(/[A-Za-z]+[.,]?/g) ?? [])
const random = seeded(1)
export function prose(length: number) {
  let text = ''
  while (text.length < length) text += `${WORDS[Math.floor(random() * WORDS.length)]} `
  return text.slice(0, length)
}
