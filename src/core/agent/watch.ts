import { structuredPatch } from 'diff'
import { ModelError } from '../llm/port'
import {
  describePermission,
  exceptPermissions,
  hostAccess,
  watchAccess,
  withoutTwins,
} from '../policy/access'
import { lastWatched, WATCH_STEP } from '../runs/carryover'
import { permissionsOf, RunFailure, type RunContext } from '../runs/context'
import { hostUnreachable, withRetries } from '../runs/retry'
import type { Attachment, Carryover, WatchSource } from '../schema'
import { causeIn, clip } from '../util/text'
import { textFile } from './prompt'

const MAX_SHOWN_LENGTH = 20_000
// Past this the two texts have little in common, and comparing them takes quadratic time.
const MAX_CHANGED_LINES = 1_000

/** What to show the model, or null when the source is as it was last reported. */
export async function checkWatch(
  ctx: RunContext,
  source: WatchSource,
  carryover: Carryover | undefined,
): Promise<Attachment | null> {
  const before = lastWatched(carryover, source)
  const saved = ctx.journal.get(WATCH_STEP)
  if (saved?.type === 'watch') return saved.shown ?? describe(before, saved.text ?? '')

  const startedAt = ctx.clock.now()
  const text = await withRetries(ctx, WATCH_STEP, () => observe(ctx, source))
  // An unchanged check is not journaled, or each would store the whole text again.
  if (text === before && !ctx.run.rehearsal) return null
  const tookMs = Math.max(0, ctx.clock.now() - startedAt)
  const shown = describe(before, text)
  const position = { key: WATCH_STEP, scope: WATCH_STEP, round: 0 }
  await ctx.journal.save({ ...position, type: 'watch', text, shown, startedAt, tookMs })
  return shown
}

async function observe(ctx: RunContext, source: WatchSource): Promise<string> {
  const permissions = await permissionsOf(ctx)
  const [declined] = exceptPermissions(withoutTwins(watchAccess(source)), permissions)
  if (declined) {
    const what = describePermission(declined.id)
    throw new RunFailure(
      `The watch may not ${what}. Allow that on the task's page, or with \`zod task grant\`.`,
    )
  }
  const result = await ctx.hostTools
    .observe(source, hostAccess(permissions), ctx.signal)
    .catch(hostUnreachable)
  ctx.signal.throwIfAborted()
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
