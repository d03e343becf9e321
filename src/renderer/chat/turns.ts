import { sendChat, type ChatInput } from '@core/actions/chat'
import { keepGoing, retryRun } from '@core/actions/runs'
import { CONNECT_A_MODEL } from '@core/llm/demo/tour'
import type { Run, UserMessage } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

function start(run: Run): void {
  useServices().scheduler.start(run.id).catch(useToasts().fail)
}

/** Resolves once the message is saved. Its answer goes on by itself. */
export async function send(input: ChatInput): Promise<void> {
  const navigation = useNavigation()
  const from = navigation.page
  const run = await sendChat(useServices(), input)
  start(run)
  if (navigation.page === from)
    navigation.go({ page: 'chat', sessionId: run.sessionId ?? undefined })
}

/** Sends words that a model or Zod wrote, so sites named in them are not trusted. */
export async function sendSuggestion(input: Omit<ChatInput, 'origin'>): Promise<boolean> {
  if (input.text === CONNECT_A_MODEL) {
    useNavigation().go({ page: 'settings', section: 'providers' })
    return false
  }
  const sent = useToasts().attempt(() => send({ ...input, origin: 'suggestion' }).then(() => true))
  return (await sent) ?? false
}

/** Replaces `message` and all after it, and asks again through the harness that it had, if any. */
export async function resend(message: UserMessage, text = message.text): Promise<void> {
  const { sessionId, position, attachments, createdAt } = message
  const [run] = await list(
    useServices().store,
    queries.runsOfSession(sessionId, { from: createdAt, to: createdAt }),
  )
  const origin = message.origin === 'typed' ? 'typed' : 'suggestion'
  const harnessId = run?.plan?.harness?.id
  await send({ sessionId, text, origin, attachments, harnessId, replaceFrom: position })
}

/** Retries a failed run, or gives more rounds to one that used them all. */
export async function resume({ id, status }: Pick<Run, 'id' | 'status'>): Promise<void> {
  const run = await (status === 'done' ? keepGoing : retryRun)(useServices(), id)
  if (run.trigger === 'chat') start(run)
}
