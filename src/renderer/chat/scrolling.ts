import { useEventListener, useResizeObserver } from '@vueuse/core'
import { ref, watch, type Ref } from 'vue'

const END_PX = 24
const EDGE_PX = 600

/** What stays in view while content changes size: the end, one message, or what the reader chose. */
type Anchor = 'end' | { messageId: string } | null

interface Edges {
  older(): void
  newer(): void
  atNewest: Readonly<Ref<boolean>>
}

export function useScrolling(
  viewport: Readonly<Ref<HTMLElement | null>>,
  content: Readonly<Ref<HTMLElement | null>>,
  { older, newer, atNewest }: Edges,
): Ref<Anchor> {
  const anchor = ref<Anchor>('end')
  let lastTop = 0

  function settle(): void {
    const view = viewport.value
    if (!view) return
    if (anchor.value === 'end') view.scrollTop = view.scrollHeight
    else if (anchor.value) document.getElementById(anchor.value.messageId)?.scrollIntoView()
    lastTop = view.scrollTop
  }

  function onScroll(): void {
    const view = viewport.value
    if (!view || (anchor.value && view.scrollTop === lastTop)) return
    const below = view.scrollHeight - view.clientHeight - view.scrollTop
    const wentUp = view.scrollTop < lastTop
    lastTop = view.scrollTop
    // Content that shrinks also scrolls up, but leaves nothing below.
    if (wentUp && below > 1 && anchor.value === 'end') anchor.value = null
    if (anchor.value) return
    if (!wentUp && below < END_PX && atNewest.value) anchor.value = 'end'
    if (below < EDGE_PX) newer()
    if (view.scrollTop >= EDGE_PX) return
    // At the very top the browser would not keep the reader's place as older messages come in.
    view.scrollTop ||= 1
    older()
  }

  useResizeObserver(() => [viewport.value, content.value], settle)
  watch(anchor, settle, { flush: 'post' })
  useEventListener(viewport, 'scroll', onScroll, { passive: true })
  useEventListener(
    viewport,
    ['wheel', 'pointerdown', 'keydown'],
    () => anchor.value !== 'end' && (anchor.value = null),
    { passive: true },
  )
  return anchor
}
