/**
 * The second click of a double click would repeat the action, or press whatever has taken the
 * button's place, such as Stop after Send.
 */
export function ignoreDoubleClicks(): void {
  const swallow = (event: MouseEvent): void => {
    if (event.detail !== 2 || !(event.target as Element).closest('button:not([aria-expanded])'))
      return
    event.preventDefault()
    event.stopPropagation()
  }
  addEventListener('click', swallow, { capture: true })
}

/** A call that is made while another is under way joins that one, as when Enter is pressed twice. */
export function singleFlight<Args extends unknown[], T>(
  work: (...args: Args) => Promise<T>,
): (...args: Args) => Promise<T> {
  let underWay: Promise<T> | undefined
  return (...args) => (underWay ??= work(...args).finally(() => (underWay = undefined)))
}
