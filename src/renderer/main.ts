import { messageOf } from '@core/util/errors'
import { createPinia } from 'pinia'
import { createApp } from 'vue'
import App from './App.vue'
import type { Navigate } from './background/worker-messages'
import { useNavigation } from './state/navigation'
import { connectPage } from './state/connect'
import { serverBuild } from './state/mode'
import { ignoreDoubleClicks } from './ui/press-once'

const pinia = createPinia()
ignoreDoubleClicks()

async function openApp(): Promise<void> {
  if (serverBuild) {
    const { default: ThinClient } = await import('./server/ThinClient.vue')
    createApp(ThinClient, { app: App }).use(pinia).mount('#app')
  } else {
    const app = createApp(App).use(pinia)
    await connectPage()
    app.mount('#app')
  }
}

// Top-level await would hold back the lazy chunks that import from this one.
openApp().then(
  () => {
    navigator.serviceWorker?.addEventListener('message', ({ data }: MessageEvent<Navigate>) =>
      useNavigation().go(data.destination),
    )
  },
  (error: unknown) => {
    document.body.textContent = `Zod could not open its data. ${messageOf(error)}`
  },
)
