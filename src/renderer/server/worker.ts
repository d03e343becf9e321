/// <reference lib="webworker" />
// A thin client's service worker runs nothing. It takes the place of browser mode's, which does.
import { serveShellOffline } from '../background/worker-cache'
import { openOnClick } from '../background/worker-clicks'
import { takeOverAtOnce } from '../background/worker-takeover'

declare const self: ServiceWorkerGlobalScope

takeOverAtOnce(self)
serveShellOffline(self)
openOnClick(self)
