import type { NewEvent, Schedule } from '@core/schema'
import { passingValues } from '@core/tasks/webhook-filter'

/** What a test event starts as: one that the task's filters would let through. */
export function sampleOf(schedule: Schedule): Pick<NewEvent, 'text' | 'fields'> {
  if (schedule.kind === 'mail') {
    const { from = 'sender@example.com', subject = 'A test' } = schedule
    return { text: '', fields: { from, subject } }
  }
  if (schedule.kind !== 'webhook') return { text: '', fields: {} }
  const { headers, fields } = passingValues(schedule)
  const body: Record<string, unknown> = fields.length > 0 ? {} : { message: 'A test' }
  for (const [path, value] of fields) {
    const names = path.split('.')
    let parent = body
    for (const name of names.slice(0, -1)) {
      if (!Object.hasOwn(parent, name) || typeof parent[name] !== 'object')
        parent[name] = Object.create(null)
      parent = parent[name] as typeof body
    }
    parent[names.at(-1) ?? ''] = value
  }
  return { text: JSON.stringify(body, null, 2), fields: Object.fromEntries(headers) }
}
