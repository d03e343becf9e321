import { usePreferredDark } from '@vueuse/core'
import { watchEffect } from 'vue'
import { useData } from '../state/data'

export const THEMES = [
  { value: 'system', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
] as const

/** With no `data-theme`, the stylesheet follows the system. */
export function useTheme(): void {
  const data = useData()
  const { dataset } = document.documentElement
  const isSystemDark = usePreferredDark()
  watchEffect(() => {
    const { theme } = data.settings
    if (theme === 'system') delete dataset.theme
    else dataset.theme = theme
    // A phone paints its status bar in this colour, which is the canvas of `themes.css`.
    const isDark = theme === 'system' ? isSystemDark.value : theme === 'dark'
    document
      .querySelector('meta[name=theme-color]')
      ?.setAttribute('content', isDark ? '#111214' : '#fafafa')
  })
}
