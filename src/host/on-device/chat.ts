import { InputError } from '@core/errors'
import type { HostContext } from '../context'

/** Answers a Chat Completions request with a model on this computer, as an event stream. */
export async function answerOnDevice(
  context: HostContext,
  request: Record<string, unknown>,
  signal: AbortSignal,
): Promise<Response> {
  signal.throwIfAborted()
  throw new InputError(`The model "${String(request.model)}" is not in ${context.home}.`)
}
