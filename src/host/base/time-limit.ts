import { runInNewContext } from 'node:vm'
import { InputError } from '@core/util/errors'

export class TookTooLong extends InputError {}

/**
 * Stops synchronous work that would hold up the process, and with it every lease. `vm` is here for
 * its timeout alone: it is no sandbox.
 */
export function withinTimeLimit(what: string, limitMs: number, work: () => string): string {
  try {
    return runInNewContext('work()', { work }, { timeout: limitMs }) as string
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
    throw new TookTooLong(`${what} took longer than ${limitMs / 1000} seconds.`)
  }
}
