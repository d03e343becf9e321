import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { app, screen, type BrowserWindow, type Rectangle } from 'electron'
import { replaceFileSync } from '@host/base/atomic-file'
import { log } from './log'

interface Place {
  bounds: Partial<Rectangle>
  maximized: boolean
}

const FIRST_PLACE: Place = { bounds: { width: 1200, height: 800 }, maximized: false }

const file = (): string => join(app.getPath('userData'), 'window.json')

export function lastPlace(): Place {
  try {
    const place = JSON.parse(readFileSync(file(), 'utf8')) as Place & { bounds: Rectangle }
    return isInSight(place.bounds) ? place : FIRST_PLACE
  } catch {
    return FIRST_PLACE
  }
}

export function savePlace(window: BrowserWindow): void {
  const place: Place = { bounds: window.getNormalBounds(), maximized: window.isMaximized() }
  try {
    replaceFileSync(file(), JSON.stringify(place))
  } catch (error) {
    log.warn(error)
  }
}

/** The display that the window was on may have been unplugged. */
function isInSight(bounds: Rectangle): boolean {
  const { x, y, width, height } = screen.getDisplayMatching(bounds).bounds
  const across = bounds.x + bounds.width / 2 - x
  const down = bounds.y + bounds.height / 2 - y
  return across >= 0 && across <= width && down >= 0 && down <= height
}
