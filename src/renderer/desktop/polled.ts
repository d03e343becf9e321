import { onScopeDispose, shallowRef, type Ref } from 'vue'

const POLL_MS = 1_000

/** For what is not in the store, and so announces no change. Undefined while it cannot be read. */
export function usePolled<T>(read: () => Promise<T> | undefined): {
  value: Ref<T | undefined>
  refresh(): Promise<void>
} {
  const value = shallowRef<T>()
  async function refresh(): Promise<void> {
    value.value = await read()?.catch(() => undefined)
  }
  const timer = setInterval(refresh, POLL_MS)
  onScopeDispose(() => clearInterval(timer))
  void refresh()
  return { value, refresh }
}
