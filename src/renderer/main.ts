import { messageOf } from '@core/util/errors'
import { createPinia } from 'pinia'
import { createApp } from 'vue'
import App from './App.vue'
import type { Navigate } from './background/worker-messages'
import { useNavigation } from './state/navigation'
import { connectPage } from './state/connect'

const app = createApp(App).use(createPinia())

// Top-level await would hold back the lazy chunks that import from this one.
connectPage().then(
  () => {
    app.mount('#app')
    navigator.serviceWorker?.addEventListener('message', ({ data }: MessageEvent<Navigate>) =>
      useNavigation().go(data.destination),
    )
  },
  (error: unknown) => {
    document.body.textContent = `Zod could not open its data. ${messageOf(error)}`
  },
)
