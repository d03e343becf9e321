import { addressOf, destinationAt } from '@core/schema/address'
import type { Destination } from '@core/schema/destination'
import { sameValue } from '@core/util/json'
import { defineStore } from 'pinia'
import { computed, shallowRef, watch } from 'vue'
import { isPhone, overlays } from '../ui/screen'
import { currentPlace, followHistory, replacePage } from './history'
import type { DrawerDestination, Place } from './history'

export type PageDestination = Extract<Destination, { page: string }>

/** A view of the drawer opens over those of a lower level, and Back returns to them. */
const LEVELS: Record<DrawerDestination['drawer'], number> = { tasks: 0, task: 1, run: 2, form: 2 }

/**
 * The page and the drawer move apart from each other, so opening one leaves the other in place.
 * On a phone the drawer would hide the new page, and closes. The browser's history follows both.
 */
export const useNavigation = defineStore('navigation', () => {
  const page = shallowRef<PageDestination>({ page: 'chat' })
  const drawers = shallowRef<DrawerDestination[]>([])
  const drawer = computed(() => drawers.value.at(-1) ?? null)
  const sessionId = computed(() => (page.value.page === 'chat' ? page.value.sessionId : undefined))

  function go(destination: Destination): void {
    if ('page' in destination) {
      page.value = destination
      if (isPhone.value) closeDrawer()
    } else {
      const below = drawers.value.filter((open) => LEVELS[open.drawer] < LEVELS[destination.drawer])
      drawers.value = [...below, destination]
    }
  }

  /** Leaves a page that no longer exists, in a way that Back does not undo. */
  function redirect(destination: PageDestination): void {
    replacePage(addressOf(destination))
    page.value = destination
  }

  /** To the view that the drawer showed before, or else to the page. */
  function back(): void {
    drawers.value = drawers.value.slice(0, -1)
  }

  function closeDrawer(): void {
    drawers.value = []
  }

  function toggleDrawer(): void {
    drawers.value = drawer.value ? [] : [{ drawer: 'tasks' }]
  }

  function arrive({ page: address, layers }: Place): void {
    if (address !== addressOf(page.value)) page.value = destinationAt(address) as PageDestination
    const shown = layers.filter((layer) => layer !== 'overlay')
    if (!sameValue(shown, drawers.value)) drawers.value = shown
    for (const close of overlays.slice(layers.length - shown.length)) close()
  }

  const place = computed((): Place => ({
    page: addressOf(page.value),
    layers: [...drawers.value, ...overlays.map(() => 'overlay' as const)],
  }))
  arrive(currentPlace())
  watch(
    place,
    followHistory(() => place.value, arrive),
    { immediate: true, flush: 'post' },
  )

  return { page, drawer, sessionId, go, redirect, back, closeDrawer, toggleDrawer }
})
