import { useEventListener } from '@vueuse/core'

const IS_MAC = navigator.userAgent.includes('Mac')

/** Each goes with Ctrl, or with Command on a Mac. A browser keeps Ctrl+N for itself. */
export const SHORTCUTS = {
  search: { title: 'Search and commands', key: 'k', shift: false },
  newChat: { title: 'New chat', key: 'o', shift: true },
  scheduler: { title: 'Open or close the Scheduler', key: 'j', shift: false },
  sidebar: { title: 'Show or hide the sidebar', key: 'b', shift: false },
  settings: { title: 'Settings', key: ',', shift: false },
}

type Shortcut = keyof typeof SHORTCUTS

export function keysOf(name: Shortcut): string {
  const { key, shift } = SHORTCUTS[name]
  const held = IS_MAC ? `${shift ? '⇧' : ''}⌘` : `Ctrl ${shift ? 'Shift ' : ''}`
  return held + key.toUpperCase()
}

export function useShortcuts(actions: Record<Shortcut, () => unknown>): void {
  useEventListener('keydown', (event) => {
    if (!(IS_MAC ? event.metaKey : event.ctrlKey) || event.altKey) return
    const name = (Object.keys(actions) as Shortcut[]).find((candidate) => {
      const { key, shift } = SHORTCUTS[candidate]
      return key === event.key.toLowerCase() && shift === event.shiftKey
    })
    if (!name) return
    event.preventDefault()
    actions[name]()
  })
}
