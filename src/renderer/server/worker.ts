/// <reference lib="webworker" />
// A thin client's service worker runs nothing. It takes the place of browser mode's, which does.
import { serveShellOffline } from '../background/worker-cache'
import { openOnClick } from '../background/worker-clicks'

declare const self: ServiceWorkerGlobalScope

self.addEventListener('install', () => void self.skipWaiting())
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()))
serveShellOffline(self)
openOnClick(self)
