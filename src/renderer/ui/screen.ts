import { useEventListener, useMediaQuery } from '@vueuse/core'
import { ref, shallowReactive, watch, type Ref } from 'vue'

/** The same test as the `phone:` variant in `styles/touch.css`. */
export const isPhone = useMediaQuery('(width < 640px), (height < 480px) and (pointer: coarse)')
/** Typing takes a keyboard on the screen, which covers half of it and has no Shift+Enter. */
export const isTouch = useMediaQuery('(pointer: coarse)')

/** How to close each open dialog or sheet, the topmost last. */
export const overlays = shallowReactive<(() => void)[]>([])

/** On a phone, the Back gesture closes this overlay before it leaves the page. */
export function useBackToClose(isOpen: () => boolean, close: () => void): void {
  watch(
    () => isOpen() && isPhone.value,
    (isShown, _, onCleanup) => {
      if (!isShown) return
      overlays.push(close)
      onCleanup(() => overlays.splice(overlays.indexOf(close), 1))
    },
    { immediate: true },
  )
}

/** Less than any keyboard, and more than a browser's bars, which also come and go. */
const KEYBOARD_PX = 150

/**
 * Keeps `visible-area` clear of the keyboard, and tells whether that is open. Android shrinks the
 * page for it. iOS does not, `dvh` included: it slides the page up, and only `visualViewport` knows.
 */
export function useKeyboard(): Ref<boolean> {
  const isOpen = ref(false)
  const { style } = document.documentElement
  let full = { width: 0, height: 0 }

  function measure(): void {
    if (!visualViewport || !isTouch.value || visualViewport.scale > 1.01) return
    const { width, height, offsetTop } = visualViewport
    const isTyping = document.activeElement?.matches('input, textarea')
    if (width !== full.width || height > full.height) full = { width, height }
    isOpen.value = (!!isTyping || isOpen.value) && full.height - height > KEYBOARD_PX
    style.setProperty('--visible-top', isOpen.value ? `${offsetTop}px` : null)
    style.setProperty('--visible-height', isOpen.value ? `${height}px` : null)
    style.setProperty('--safe-bottom', isOpen.value ? '0px' : null)
  }
  useEventListener(visualViewport, ['resize', 'scroll'], measure)
  measure()
  // The field was in view when it was tapped, and may not be in what is left of its form.
  watch(isOpen, (open) => open && document.activeElement?.scrollIntoView({ block: 'nearest' }), {
    flush: 'post',
  })
  return isOpen
}
