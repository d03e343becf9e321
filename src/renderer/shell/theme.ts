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
  watchEffect(() => {
    if (data.settings.theme === 'system') delete dataset.theme
    else dataset.theme = data.settings.theme
  })
}
