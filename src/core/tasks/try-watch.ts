import type { HostTools } from '../api/tools'
import { effectiveAccess, hostAccess, type AccessFields } from '../policy/access'
import { causeIn } from '../util/text'
import { plainKeyWarning } from './watch'

/** Saving a task does not wait longer than this for a slow site. */
const TIME_LIMIT_MS = 10_000

/** Makes one check of a new watch, and returns what its user should know. */
export async function tryWatch(hostTools: HostTools, task: AccessFields): Promise<string[]> {
  const source = task.watch?.source
  // Saving must not start a command or an MCP server.
  if (!source || source.kind === 'command' || source.kind === 'tool') return []
  const access = hostAccess(effectiveAccess(task, null))
  const seen = await hostTools
    .observe(source, access, AbortSignal.timeout(TIME_LIMIT_MS))
    .catch(() => undefined)
  const what = source.kind === 'path' ? 'path' : 'address'
  const failure =
    seen?.status === 'error' && `The watch cannot read its ${what}. ${causeIn(seen.text)}`
  return [plainKeyWarning(source), failure, ...(seen?.notes ?? [])].filter(
    (warning) => typeof warning === 'string',
  )
}
