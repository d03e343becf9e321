import { structuredPatch } from 'diff'
import { textFile } from '../agent/opening'
import { accessOf } from '../agent/trust'
import { ModelError } from '../ports/models'
import type { Attachment, Carryover, WatchSource } from '../records'
import { causeIn, clip } from '../text'
import { lastWatched } from './carry-over'
import { RunFailure, type RunEnv } from './env'
import { hostUnreachable, withRetries } from './retry'

const KEY = '@watch'
const MAX_SHOWN_LENGTH = 20_000
// Past this the two texts have little in common, and comparing them takes quadratic time.
const MAX_CHANGED_LINES = 1_000

/** What to show the model, or null when the source is as it was last reported. */
export async function checkWatch(
  env: RunEnv,
  source: WatchSource,
  carried: Carryover | undefined,
): Promise<Attachment | null> {
  const before = lastWatched(carried, source)
  const saved = env.journal.get(KEY)
  if (saved?.type === 'watch') return saved.shown ?? describe(before, saved.text)

  const startedAt = env.clock.now()
  const text = await withRetries(env, KEY, () => observe(env, source))
  // An unchanged check is not journaled, or each would store the whole text again.
  if (text === before && !env.run.rehearsal) return null
  const tookMs = Math.max(0, env.clock.now() - startedAt)
  const shown = describe(before, text)
  const place = { key: KEY, scope: KEY, round: 0 }
  await env.journal.save({ ...place, type: 'watch', text, shown, startedAt, tookMs })
  return shown
}

async function observe(env: RunEnv, source: WatchSource): Promise<string> {
  const result = await env.hostTools
    .observe(source, await accessOf(env), env.signal)
    .catch(hostUnreachable)
  env.signal.throwIfAborted()
  if (result.status === 'ok') return result.text
  const message = `The watch could not check its source: ${causeIn(result.text)}`
  throw result.fault ? new ModelError(result.fault, message) : new RunFailure(message)
}

function describe(before: string | undefined, text: string): Attachment {
  const patch =
    before === undefined || before === text
      ? undefined
      : structuredPatch('', '', `${before}\n`, `${text}\n`, '', '', {
          context: 2,
          maxEditLength: MAX_CHANGED_LINES,
        })
  if (!patch) return textFile('What is watched, as it is now', clip(text, MAX_SHOWN_LENGTH))
  const difference = patch.hunks.map(({ lines }) => lines.join('\n')).join('\n…\n')
  return textFile('What changed (- before, + now)', clip(difference, MAX_SHOWN_LENGTH))
}
