import type { Destination } from '@core/schema/destination'
import { defineStore } from 'pinia'
import { computed, shallowRef } from 'vue'

export type PageDestination = Extract<Destination, { page: string }>
type DrawerDestination = Extract<Destination, { drawer: string }>

/** The page and the drawer move apart from each other, so opening one leaves the other in place. */
export const useNavigation = defineStore('navigation', () => {
  const page = shallowRef<PageDestination>({ page: 'chat' })
  const drawer = shallowRef<DrawerDestination | null>(null)
  const sessionId = computed(() => (page.value.page === 'chat' ? page.value.sessionId : undefined))

  function go(destination: Destination): void {
    if ('page' in destination) page.value = destination
    else drawer.value = destination
  }

  function closeDrawer(): void {
    drawer.value = null
  }

  function toggleDrawer(): void {
    drawer.value = drawer.value ? null : { drawer: 'tasks' }
  }

  return { page, drawer, sessionId, go, closeDrawer, toggleDrawer }
})
