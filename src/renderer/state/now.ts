import { createSharedComposable, useTimestamp } from '@vueuse/core'

/** The time in epoch ms, to the second. One timer serves all who show it. */
export const useNow = createSharedComposable(() => useTimestamp({ interval: 1_000 }))
