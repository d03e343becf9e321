/** Safari ends a composition before its Enter arrives, and marks that Enter only by code 229. */
export const isComposing = (event: KeyboardEvent): boolean =>
  event.isComposing || event.keyCode === 229

/** A key handler by which Enter submits, and Shift+Enter is left to make a new line. */
export const onEnter =
  (submit: () => unknown) =>
  (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return
    event.preventDefault()
    submit()
  }
