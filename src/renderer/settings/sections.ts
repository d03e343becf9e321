import type { SettingsSection } from '@core/schema/destination'
import { defineAsyncComponent as lazy, type Component } from 'vue'
import { serverBuild } from '../state/mode'

type Section = { title: string; views: Component[] }

/** Only a thin client has `devices`. */
export const SECTIONS = {
  general: { title: 'General', views: [lazy(() => import('./GeneralSettings.vue'))] },
  providers: { title: 'Models', views: [lazy(() => import('../providers/ProviderSettings.vue'))] },
  tools: { title: 'Tools', views: [lazy(() => import('../tools/ToolsSettings.vue'))] },
  mail: { title: 'Mail', views: [lazy(() => import('../mail/MailSettings.vue'))] },
  channels: { title: 'Channels', views: [lazy(() => import('../channels/ChannelSettings.vue'))] },
  background: {
    title: 'Background',
    views: [lazy(() => import('../desktop/BackgroundSettings.vue'))],
  },
  ...(serverBuild && {
    devices: { title: 'Devices', views: [lazy(() => import('../server/DeviceSettings.vue'))] },
  }),
  data: { title: 'Data', views: [lazy(() => import('../data/DataSettings.vue'))] },
  diagnostics: {
    title: 'Diagnostics',
    views: [
      lazy(() => import('../desktop/DoctorSettings.vue')),
      lazy(() => import('../desktop/DiagnosticsSettings.vue')),
    ],
  },
} as Record<SettingsSection, Section>
