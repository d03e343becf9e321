import type { Destination } from '@core/destination'
import { defineStore } from 'pinia'
import { shallowRef } from 'vue'

export type PageDestination = Extract<Destination, { page: string }>
type DrawerDestination = Extract<Destination, { drawer: string }>

/** The page and the drawer move apart from each other, so opening one leaves the other in place. */
export const useNavigation = defineStore('navigation', () => {
  const page = shallowRef<PageDestination>({ page: 'chat' })
  const drawer = shallowRef<DrawerDestination | null>(null)

  function go(destination: Destination): void {
    if ('page' in destination) page.value = destination
    else drawer.value = destination
  }

  function closeDrawer(): void {
    drawer.value = null
  }

  return { page, drawer, go, closeDrawer }
})
