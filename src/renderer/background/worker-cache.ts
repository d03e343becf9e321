/** The page and its hashed files. The build fills this in. */
declare const SHELL_FILES: string[]

const CACHE = 'zod-shell'

/** Hashed files that an earlier build left are still right, so only the new ones are fetched. */
async function fill(): Promise<void> {
  const cache = await caches.open(CACHE)
  const held = new Set((await cache.keys()).map(pathOf))
  await cache.addAll(SHELL_FILES.filter((path) => path === '/' || !held.has(path)))
}

async function dropOtherBuilds(): Promise<void> {
  const cache = await caches.open(CACHE)
  for (const request of await cache.keys()) {
    if (!SHELL_FILES.includes(pathOf(request))) await cache.delete(request)
  }
}

const pathOf = (request: Request): string => new URL(request.url).pathname

/** The server goes first, so that a new build shows at the next load. */
async function loadPage(request: Request): Promise<Response> {
  const response = await fetch(request).catch(() => Response.error())
  // A proxy answers with an error of its own while the server is down.
  const isDown = response.type === 'error' || response.status >= 500
  return (isDown && (await caches.match('/'))) || response
}

async function loadAsset(request: Request): Promise<Response> {
  return (await caches.match(request)) ?? fetch(request)
}

export function serveShellOffline(worker: ServiceWorkerGlobalScope): void {
  worker.addEventListener('install', (event) => event.waitUntil(fill()))
  worker.addEventListener('activate', (event) => event.waitUntil(dropOtherBuilds()))
  worker.addEventListener('fetch', (event) => {
    const path = pathOf(event.request)
    if (path === '/') event.respondWith(loadPage(event.request))
    else if (SHELL_FILES.includes(path)) event.respondWith(loadAsset(event.request))
  })
}
