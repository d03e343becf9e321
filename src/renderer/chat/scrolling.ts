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
): { anchor: Ref<Anchor>; hasMoreBelow: Ref<boolean> } {
  const anchor = ref<Anchor>('end')
  const hasMoreBelow = ref(false)
  let lastTop = 0

  function measure(view: HTMLElement): number {
    const below = view.scrollHeight - view.clientHeight - view.scrollTop
    lastTop = view.scrollTop
    hasMoreBelow.value = below >= END_PX || !atNewest.value
    return below
  }

  function settle(): void {
    const view = viewport.value
    if (!view) return
    if (anchor.value === 'end') view.scrollTop = view.scrollHeight
    else if (anchor.value) document.getElementById(anchor.value.messageId)?.scrollIntoView()
    measure(view)
  }

  function onScroll(): void {
    const view = viewport.value
    if (!view || (anchor.value && view.scrollTop === lastTop)) return
    const wentUp = view.scrollTop < lastTop
    const below = measure(view)
    // Content that shrinks also scrolls up, but leaves nothing below.
    if (wentUp && below > 1 && anchor.value === 'end') anchor.value = null
    if (anchor.value) return
    if (!wentUp && !hasMoreBelow.value) anchor.value = 'end'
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
  return { anchor, hasMoreBelow }
}
