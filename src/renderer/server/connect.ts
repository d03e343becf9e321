import { ref } from 'vue'
import { createHostTools } from '@core/api/tools'
import { announcementsOf } from '@core/delivery/channels/notification'
import { createModels } from '@core/llm'
import type { Confirmation, ServerEvent } from '@core/runner/thin-client'
import type { Notice } from '@core/schema'
import { systemClock } from '@core/util/clock'
import { useData } from '../state/data'
import { addLiveText, forgetLiveText } from '../state/live-text'
import type { Connection, Server } from '../state/server'
import { provideServices } from '../state/services'
import { keepConnected } from './connection'
import { createRemoteStore } from './remote-store'
import { serverFetch } from './session'

/** Joins the page's stores to the daemon's. `loaded` resolves when the app can be painted. */
export function connectToServer(): { server: Server; loaded: Promise<void> } {
  const confirmations = ref<Confirmation[]>([])
  const signInUrl = ref<string>()
  const remote = createRemoteStore(() => connection)

  function hear(event: ServerEvent): void {
    if (event.type === 'live') addLiveText(event.events)
    else if (event.type === 'notices') showNotices(event.notices).catch(console.error)
    else if (event.type === 'confirmations') confirmations.value = event.pending
    else if (event.type === 'sign-in') signInUrl.value = event.url
    else remote.hear(event)
  }

  let hasOpened = false
  const connection: Connection = keepConnected({
    hear,
    onOpen() {
      forgetLiveText()
      // The first reading is still waiting for this connection.
      if (hasOpened) remote.hear({ type: 'reload' })
      hasOpened = true
    },
    // That drops all that the page holds, and brings up the pairing screen.
    onUnpaired: () => location.reload(),
  })
  const { call, status, now } = connection
  const server = { ...connection, confirmations, signInUrl }

  const api = { store: remote.store, clock: { ...systemClock, now }, hostFetch: serverFetch }
  provideServices({
    ...api,
    server,
    models: createModels(api),
    hostTools: createHostTools(serverFetch),
    scheduler: {
      start: (runId) => call('start', runId),
      stop: (runId) => call('stop', runId),
      nextWakeAt: () => status.value?.nextWakeAt ?? null,
    },
  })
  useData()
  return { server, loaded: remote.pull() }
}

/** Through the worker, since phones have no other way. The tag makes one of several tabs' copies. */
async function showNotices(notices: Notice[]): Promise<void> {
  if (window.Notification?.permission !== 'granted' || !useData().settings.notifications) return
  const worker = await navigator.serviceWorker?.ready
  for (const [index, { title, body, destination }] of announcementsOf(notices).entries())
    await worker?.showNotification(title, {
      body,
      data: destination,
      tag: `${notices[0]?.id}/${index}`,
    })
}
