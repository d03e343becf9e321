import { expect, type Page } from '@playwright/test'

/** For `test.use` or `newContext`. */
export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true }

export const tab = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Tabs' }).getByRole('button', { name })

/** Nothing is cut off at the sides, no field makes iOS zoom, and no button hides until a hover. */
export async function expectFits(page: Page, screen?: string) {
  const faults = await page.evaluate(() => {
    const faultOf = (element: Element) => {
      const { left, right, width } = element.getBoundingClientRect()
      const style = getComputedStyle(element)
      if (width <= 1 || style.visibility === 'hidden') return undefined
      // Code and tables may scroll sideways inside themselves, and a line may end in an ellipsis.
      const wide = 'pre, table, .truncate, [class*=overflow-x-auto]'
      if (element.parentElement?.closest(wide)) return undefined
      const mayBeWide = element.matches(wide)
      if (left < -1 || right > screen.width + 1) return 'off the screen'
      const isField = element.matches('select, textarea, input:not([type=checkbox], [type=radio])')
      if (isField) return parseFloat(style.fontSize) < 16 && 'small text'
      if (!mayBeWide && style.overflowX === 'auto' && element.scrollWidth > element.clientWidth + 1)
        return 'scrolls sideways'
      return (
        element.matches('button') && !element.checkVisibility({ opacityProperty: true }) && 'hidden'
      )
    }
    const { screen } = window
    return [...document.querySelectorAll('body *')].flatMap((element) => {
      const fault = faultOf(element)
      return fault ? `${fault}: ${element.outerHTML.slice(0, 200)}` : []
    })
  })
  expect.soft(faults.slice(0, 5), screen).toEqual([])
}
