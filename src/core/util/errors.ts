/** Bad input. Its message is for the user: it names the cause, and needs no stack trace. */
export class InputError extends Error {
  override name = 'InputError'

  constructor(
    message: string,
    /** The form field to show it beside. */
    readonly field?: string,
  ) {
    super(message)
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** A mistake in Zod's own code. Trying again would not help, and its stack is worth logging. */
export const isBug = (error: unknown): boolean =>
  error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError

/** An error for a log: with its stack, unless it is only bad input. */
export const detailsOf = (error: unknown): string =>
  (error instanceof Error && !(error instanceof InputError) && error.stack) || messageOf(error)
