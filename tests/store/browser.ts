import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { serve } from '@hono/node-server'
import { chromium, type Browser, type BrowserContext, type Page } from '@playwright/test'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import type { Store } from '@core/store/port'
import type { Archive } from '@renderer/background/archive'
import type { LocalStore } from '@renderer/background/local-store'
import { findChromium, sandboxArgs } from '../../scripts/machine.js'
import { bundle } from './bundle'

declare global {
  const subject: typeof import('./in-page')
  interface Window {
    store: LocalStore
    archive: Archive
  }
}

const executablePath = findChromium()
export const noChromium = !executablePath
if (noChromium) console.log('Skipped the IndexedDB suites: no Chromium was found.')

export interface Tab {
  page: Page
  /** The page's own `zod-bg` adapter. */
  store: Store
}

/** Real Chromium, on a loopback page that holds the store's code and nothing else. */
export function useChromium(api: (request: Request) => Promise<Response> | Response) {
  let browser: Browser
  let server: Server
  let script: string

  beforeAll(async () => {
    const blank = () => new Response('', { headers: { 'content-type': 'text/html' } })
    const fetch = (request: Request) => (request.url.includes('/api/') ? api(request) : blank())
    server = serve({
      fetch,
      port: 0,
      hostname: '127.0.0.1',
      overrideGlobalObjects: false,
    }) as Server
    ;[browser, script] = await Promise.all([
      chromium.launch({ executablePath, args: sandboxArgs }),
      bundle('tests/store/in-page.ts', 'iife'),
      once(server, 'listening'),
    ])
  })

  afterAll(async () => {
    await browser.close()
    server.close().closeAllConnections()
  })

  async function openTab(context: BrowserContext): Promise<Tab> {
    const page = await context.newPage()
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`)
    await page.addScriptTag({ content: script })
    await page.evaluate(() => void (window.store = subject.openLocalStore()))
    const call =
      (method: keyof Store) =>
      (...args: unknown[]) =>
        page.evaluate(([name, list]) => Reflect.apply(window.store[name], null, list), [
          method,
          args,
        ] as const)
    return { page, store: { get: call('get'), scan: call('scan'), commit: call('commit') } }
  }

  /** A browser with storage of its own. */
  async function newBrowser() {
    const context = await browser.newContext()
    onTestFinished(() => context.close())
    return context
  }

  return { openTab, newBrowser, sharedBrowser: () => browser.newContext() }
}
