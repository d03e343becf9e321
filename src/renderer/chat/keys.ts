import { isTouch } from '../ui/screen'

/** Safari ends a composition before its Enter arrives, and marks that Enter only by code 229. */
export const isComposing = (event: KeyboardEvent): boolean =>
  event.isComposing || event.keyCode === 229

/** Enter submits and Shift+Enter makes a new line. On a touch screen, Enter makes the new line. */
export const onEnter =
  (submit: () => unknown) =>
  (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return
    if (isTouch.value && !event.ctrlKey && !event.metaKey) return
    event.preventDefault()
    submit()
  }
