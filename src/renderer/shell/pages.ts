import { Activity, Brain, ChartColumn, Inbox, Settings, Workflow } from '@lucide/vue'
import { defineAsyncComponent as lazy, type Component } from 'vue'
import type { PageDestination } from '../state/navigation'

interface Page {
  page: Exclude<PageDestination['page'], 'chat'>
  title: string
  icon: Component
  view: Component
}

/** Every page but the chat, in the sidebar's order. Each loads when it is first opened. */
export const PAGES: Page[] = [
  {
    page: 'activity',
    title: 'Activity',
    icon: Activity,
    view: lazy(() => import('../activity/ActivityPage.vue')),
  },
  {
    page: 'inbox',
    title: 'Inbox',
    icon: Inbox,
    view: lazy(() => import('../approvals/InboxPage.vue')),
  },
  {
    page: 'harnesses',
    title: 'Harnesses',
    icon: Workflow,
    view: lazy(() => import('../harnesses/HarnessesPage.vue')),
  },
  {
    page: 'memory',
    title: 'Memory',
    icon: Brain,
    view: lazy(() => import('../memory/MemoryPage.vue')),
  },
  {
    page: 'usage',
    title: 'Usage',
    icon: ChartColumn,
    view: lazy(() => import('../usage/UsagePage.vue')),
  },
  {
    page: 'settings',
    title: 'Settings',
    icon: Settings,
    view: lazy(() => import('../settings/SettingsPage.vue')),
  },
]
