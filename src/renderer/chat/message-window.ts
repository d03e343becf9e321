import { computed, ref, type ComputedRef } from 'vue'
import type { Message, Session } from '@core/schema'
import { queries } from '@core/store/queries'
import { useLiveScan } from '../state/live-query'

const PAGE = 30
const MOST_SHOWN = 3 * PAGE

interface MessageWindow {
  /** Oldest first. */
  messages: ComputedRef<Message[]>
  /** It holds the session's newest message, and takes in those that follow. */
  atNewest: ComputedRef<boolean>
  older(): void
  newer(): void
  /** Null moves to the end. */
  moveTo(position: number | null): void
}

/** A few pages of a session, so that reading and drawing cost the same however long it is. */
export function useMessageWindow(session: () => Session): MessageWindow {
  const { id } = session()
  const limit = ref(PAGE)
  const to = ref<number>()
  const rows = useLiveScan(() =>
    queries.messagesOf(id, { to: to.value, reverse: true, limit: limit.value }),
  )

  function endAt(position: number): void {
    to.value = position < session().nextPosition - 1 ? position : undefined
  }

  return {
    messages: computed(() => rows.value.toReversed()),
    atNewest: computed(() => to.value === undefined),
    older() {
      if (rows.loading.value || rows.value.length < limit.value) return
      if (limit.value < MOST_SHOWN) limit.value += PAGE
      else to.value = rows.value[PAGE]?.position
    },
    newer() {
      if (rows.loading.value || to.value === undefined) return
      limit.value = Math.min(limit.value + PAGE, MOST_SHOWN)
      endAt(to.value + PAGE)
    },
    moveTo(position) {
      limit.value = PAGE
      endAt(position === null ? Infinity : position + PAGE / 2)
    },
  }
}
