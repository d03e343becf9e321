import { createSharedComposable, useIntervalFn, useTimestamp } from '@vueuse/core'

/** The time in epoch ms, to the second. One timer serves all who show it. */
export const useNow = createSharedComposable(() =>
  useTimestamp({ scheduler: (update) => useIntervalFn(update, 1_000) }),
)
