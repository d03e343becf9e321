import type { ModelRef } from './provider'

/** A place in the app that a notification, the tray, a search hit or a button can open. */
export type Destination =
  | { page: 'chat'; sessionId?: string; messageId?: string }
  | { page: 'activity' | 'inbox' | 'memory' | 'usage' }
  | { page: 'harnesses'; harnessId?: string }
  | { page: 'settings'; section?: SettingsSection }
  | { drawer: 'tasks' }
  | { drawer: 'task'; taskId: string; withInput?: boolean }
  | {
      drawer: 'form'
      taskId?: string
      prompt?: string
      harnessId?: string
      sessionId?: string
      model?: ModelRef
      /** The attachments of the message that the task is made from. A task cannot keep them. */
      filesLeftOut?: string[]
    }
  | { drawer: 'run'; runId: string }

export type SettingsSection =
  | 'general'
  | 'providers'
  | 'tools'
  | 'mail'
  | 'channels'
  | 'background'
  | 'devices'
  | 'data'
  | 'diagnostics'
