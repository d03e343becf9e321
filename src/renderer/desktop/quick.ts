import { createApp } from 'vue'
import '../styles/main.css'
import QuickAsk from './QuickAsk.vue'

// The page only hands its text to main, so it needs neither the store nor a runner.
createApp(QuickAsk).mount('#app')
