import { Download, Mail, Pencil, Pin, PinOff, SlidersHorizontal, Trash } from '@lucide/vue'
import { shallowRef } from 'vue'
import { markRunsRead } from '@core/actions/runs'
import { deleteSession, updateSession } from '@core/actions/sessions'
import { transcriptOf } from '@core/reply/transcript'
import { readSteps } from '@core/runs/report'
import { isOpen, type Message, type Session } from '@core/schema'
import { queries } from '@core/store/queries'
import { list, read, transact } from '@core/store/transact'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { download } from '../ui/download'
import type { MenuItem } from '../ui/menu'
import { useToasts } from '../ui/toasts'
import { useDrafts } from './drafts'
import { stopTurn } from './turns'

/** The session that the rename dialog is open for. */
export const renaming = shallowRef<Session | null>(null)
/** The same, for the dialog of its options. */
export const configuring = shallowRef<Session | null>(null)

export function menuFor(session: Session): MenuItem[] {
  const { id, pinned } = session
  return [
    { label: 'Rename', icon: Pencil, run: () => (renaming.value = session) },
    {
      label: 'Instructions and rounds',
      icon: SlidersHorizontal,
      run: () => (configuring.value = session),
    },
    {
      label: pinned ? 'Unpin' : 'Pin',
      icon: pinned ? PinOff : Pin,
      run: () => updateSession(useServices(), id, { pinned: !pinned }),
    },
    { label: 'Mark as unread', icon: Mail, run: () => markUnread(id) },
    { label: 'Export as Markdown', icon: Download, run: () => exportSession(session) },
    { label: 'Delete', icon: Trash, danger: true, run: () => deleteWithUndo(session) },
  ]
}

/** Reading a session is reading its runs too. */
export async function markRead(id: string): Promise<void> {
  const services = useServices()
  await updateSession(services, id, { unread: false })
  const runs = await list(services.store, queries.runsOfSession(id, { reverse: true, limit: 50 }))
  await markRunsRead(
    services,
    runs.filter((run) => run.unread).map((run) => run.id),
  )
}

function leave(id: string): void {
  const navigation = useNavigation()
  if (navigation.sessionId === id) navigation.go({ page: 'chat' })
}

function markUnread(id: string): Promise<void> {
  leave(id)
  return updateSession(useServices(), id, { unread: true })
}

const messagesOf = (id: string): Promise<Message[]> =>
  list(useServices().store, queries.messagesOf(id))

async function exportSession(session: Session): Promise<void> {
  const text = transcriptOf(session, await messagesOf(session.id))
  download(`${session.title}.md`, text, 'text/markdown')
}

/** It is really deleted at once, so that closing the window cannot bring it back. */
async function deleteWithUndo({ id }: Session): Promise<void> {
  const services = useServices()
  // A turn under way is stopped first, so that Undo brings back its text and its status.
  for (const run of useData().openRuns)
    if (run.sessionId === id && run.trigger === 'chat') await stopTurn(run.id)
  const session = await read(services.store, 'sessions', id)
  if (!session) return
  const drafts = useDrafts()
  const [draft, extras] = [drafts.textOf(id), drafts.extrasOf(id)]
  const messages = await messagesOf(session.id)
  const all = await list(services.store, queries.runsOfSession(session.id))
  const runs = all.filter(({ trigger, status }) => trigger === 'chat' && !isOpen(status))
  const steps = await Promise.all(runs.map(({ id }) => readSteps(services.store, id)))
  leave(session.id)
  await deleteSession(services, session.id)
  drafts.setText(id, '')
  drafts.change(id, { attachments: [], harnessId: undefined })

  const undo = async (): Promise<void> => {
    await transact(services.store, (tx) => {
      tx.put('sessions', session)
      for (const message of messages) tx.put('messages', message)
      for (const run of runs) tx.put('runs', run)
      for (const step of steps.flat()) tx.put('steps', step)
    })
    drafts.setText(id, draft)
    drafts.change(id, extras)
  }
  useToasts().show(`Deleted “${session.title}”`, { undo })
}
