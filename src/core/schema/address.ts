import type { Destination, SettingsSection } from './destination'

const PLAIN_PAGES = ['activity', 'inbox', 'memory', 'usage'] as const

function segmentsOf(to: Destination): (string | undefined)[] {
  if ('page' in to) {
    if (to.page === 'chat') return to.sessionId ? ['chat', to.sessionId] : []
    if (to.page === 'harnesses') return [to.page, to.harnessId]
    return [to.page, to.page === 'settings' ? to.section : undefined]
  }
  if (to.drawer === 'run') return ['runs', to.runId]
  if (to.drawer === 'form') return to.taskId ? ['tasks', to.taskId, 'edit'] : ['new-task']
  return ['tasks', to.drawer === 'task' ? to.taskId : undefined]
}

/** A destination as the fragment of the app's URL, such as `#/runs/ID`. A new chat has none. */
export function addressOf(destination: Destination): string {
  const segments = segmentsOf(destination).flatMap((part) => (part ? encodeURIComponent(part) : []))
  return segments.length > 0 ? `#/${segments.join('/')}` : ''
}

/** An address that leads nowhere gives a new chat. A section of Settings is not checked. */
export function destinationAt(address: string): Destination {
  const [, area, id, action] = decodeSegments(address)
  const page = PLAIN_PAGES.find((name) => name === area)
  if (page) return { page }
  if (area === 'harnesses') return { page: area, harnessId: id }
  if (area === 'settings') return { page: area, section: id as SettingsSection | undefined }
  if (area === 'new-task') return { drawer: 'form' }
  if (area === 'runs' && id) return { drawer: 'run', runId: id }
  if (area !== 'tasks') return { page: 'chat', sessionId: area === 'chat' ? id : undefined }
  return id ? { drawer: action === 'edit' ? 'form' : 'task', taskId: id } : { drawer: 'tasks' }
}

function decodeSegments(address: string): (string | undefined)[] {
  try {
    return address.split('/').map((part) => decodeURIComponent(part) || undefined)
  } catch {
    return []
  }
}
