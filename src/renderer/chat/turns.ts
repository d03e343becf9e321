import { sendChat, type ChatInput } from '@core/actions/chat'
import { answerAgain, keepGoing, retryRun } from '@core/actions/runs'
import { CONNECT_A_MODEL } from '@core/llm/demo/tour'
import type { AssistantMessage, Run, UserMessage } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { useLiveText } from '../state/live-text'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { singleFlight } from '../ui/press-once'
import { useToasts } from '../ui/toasts'
import { saidIn } from './live-answer'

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
export const sendSuggestion = singleFlight(
  async (input: Omit<ChatInput, 'origin'>): Promise<boolean> => {
    if (input.text === CONNECT_A_MODEL) {
      useNavigation().go({ page: 'settings', section: 'providers' })
      return false
    }
    const sending = (): Promise<true> => send({ ...input, origin: 'suggestion' }).then(() => true)
    return (await useToasts().attempt(sending)) ?? false
  },
)

/** Replaces `message` and all after it, and asks again through the harness that it had, if any. */
export const resend = singleFlight(
  async (message: UserMessage, changes: Partial<ChatInput>): Promise<void> => {
    const { sessionId, position, text, attachments, createdAt } = message
    const [run] = await list(
      useServices().store,
      queries.runsOfSession(sessionId, { from: createdAt, to: createdAt }),
    )
    const origin = message.origin === 'typed' ? 'typed' : 'suggestion'
    const asked = { text, attachments, harnessId: run?.plan?.harness?.id, ...changes }
    await send({ ...asked, sessionId, origin, replaceFrom: position })
  },
)

/** Asks for another answer. What the first one did is not done again, and it stays if this fails. */
export const retry = singleFlight(
  async (question: UserMessage, answer: AssistantMessage): Promise<void> => {
    const run = await answerAgain(useServices(), answer)
    if (run) start(run)
    else await resend(question, { earlierReply: answer.text || undefined })
  },
)

/** This page has what was streamed, also when another tab is the one that runs the turn. */
export const stopTurn = (runId: string): Promise<void> =>
  useServices().scheduler.stop(runId, saidIn(useLiveText(runId).value, 'main'))

/** Retries a failed run, or gives more rounds to one that used them all. */
export const resume = singleFlight(
  async ({ id, status }: Pick<Run, 'id' | 'status'>): Promise<void> => {
    const run = await (status === 'done' ? keepGoing : retryRun)(useServices(), id)
    if (run.trigger === 'chat') start(run)
  },
)
