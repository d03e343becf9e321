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
