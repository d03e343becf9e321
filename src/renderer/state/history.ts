import { addressOf, destinationAt } from '@core/schema/address'
import type { Destination } from '@core/schema/destination'
import { sameValue } from '@core/util/json'

export type DrawerDestination = Extract<Destination, { drawer: string }>

/** A page and what lies over it. Each layer has an entry in the history, so Back removes one. */
export interface Place {
  /** The page's address. */
  page: string
  layers: (DrawerDestination | 'overlay')[]
}

/** Joins a drawer's address to that of the page behind it: `#/runs/ID?over=/inbox`. */
const OVER = '?over='

function urlOf({ page, layers }: Place): string {
  const drawer = layers.findLast((layer) => layer !== 'overlay')
  const hash = drawer ? addressOf(drawer) + page.replace('#', OVER) : page
  return location.pathname + location.search + hash
}

/** Where the browser is. A link or a typed address gets an entry for the page under its drawer. */
export function currentPlace(): Place {
  if (history.state?.layers) return history.state as Place
  const [address = '', behind = ''] = location.hash.split(OVER)
  const top = destinationAt(address)
  const page = 'page' in top ? top : destinationAt(behind)
  const base = { page: 'page' in page ? addressOf(page) : '', layers: [] }
  history.replaceState(base, '', urlOf(base))
  return { ...base, layers: 'drawer' in top ? [top] : [] }
}

/**
 * Gives a function that brings the history into line with `wanted()`. `onMove` hears of Back and
 * Forward. Going back takes a moment, and changes that are made meanwhile are written afterwards.
 */
export function followHistory(wanted: () => Place, onMove: (place: Place) => void): () => void {
  let isGoingBack = false

  function write(): void {
    if (isGoingBack) return
    const from = currentPlace()
    const { page, layers } = wanted()
    const isNewPage = page !== from.page
    const shared = sharedLayers(from, { page, layers })
    if (shared < from.layers.length) {
      isGoingBack = true
      return history.go(shared - from.layers.length)
    }
    for (let depth = isNewPage ? 0 : shared + 1; depth <= layers.length; depth++) {
      const place = { page, layers: layers.slice(0, depth) }
      history.pushState(place, '', urlOf(place))
    }
  }

  addEventListener('popstate', () => {
    if (isGoingBack) isGoingBack = false
    else onMove(currentPlace())
    // After the dialogs that Back has closed are gone.
    setTimeout(write)
  })
  return write
}

/** How many of the present layers keep their entries. */
function sharedLayers(from: Place, to: Place): number {
  if (from.page !== to.page) {
    // A drawer that a new page has closed stays in the history, so that Back returns to it.
    return to.layers.length > 0 ? 0 : from.layers.filter((layer) => layer !== 'overlay').length
  }
  const differs = from.layers.findIndex((layer, at) => !sameValue(layer, to.layers[at]))
  return differs < 0 ? from.layers.length : differs
}

/** Makes the present entry lead to another page, when its own no longer exists. */
export function replacePage(page: string): void {
  const place = { ...currentPlace(), page }
  history.replaceState(place, '', urlOf(place))
}
