/** A provider script awaits `opened`, so that the test decides when a call ends. */
export function gate() {
  let open!: () => void
  const opened = new Promise<void>((resolve) => (open = resolve))
  return { open, opened }
}
