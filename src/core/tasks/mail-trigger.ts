import { callHost, type HostFetch } from '../api/client'
import type { Task } from '../schema'
import { InputError } from '../util/errors'

/**
 * Call this before saving a task that the user has edited. It refuses an account or a mailbox that
 * does not exist, and has the host note which mail is already there.
 */
export async function prepareMailTrigger(
  hostFetch: HostFetch,
  { id = '', schedule, enabled }: Pick<Task, 'schedule' | 'enabled'> & { id?: string },
  saved: Task | undefined,
): Promise<void> {
  if (schedule.kind !== 'mail' || !enabled) return
  const { account, mailbox, from, subject } = schedule
  const old = saved?.enabled && saved.schedule.kind === 'mail' ? saved.schedule : undefined
  const isSameMailbox = old?.account === account && old.mailbox === mailbox
  if (isSameMailbox && old.from === from && old.subject === subject) return
  const refusal = await callHost(hostFetch, 'POST /api/mail/mark', { taskId: id, account, mailbox })
  if (refusal) throw new InputError(refusal.message, refusal.field)
}
