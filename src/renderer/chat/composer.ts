import { messageOf } from '@core/util/errors'
import type { ModelRef, Run, Session } from '@core/schema'
import { updateSession } from '@core/actions/sessions'
import { computed, ref, type ComputedRef, type WritableComputedRef } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import { useDrafts } from './drafts'
import { send } from './turns'

interface Composer {
  text: WritableComputedRef<string>
  model: WritableComputedRef<ModelRef | null>
  /** The turn that is being answered. One that waits for the user does not hold up the next. */
  answering: ComputedRef<Run | undefined>
  canSend: ComputedRef<boolean>
  submit(): Promise<void>
}

/** A save that takes longer is waiting for the connection to a server. */
const SLOW_SAVE_MS = 1_500

export function useComposer(key: string, session: () => Session | undefined): Composer {
  const data = useData()
  const drafts = useDrafts()
  const sending = ref(false)

  const text = computed({ get: () => drafts.textOf(key), set: (to) => drafts.setText(key, to) })
  const model = computed({
    get: () => (session() ?? drafts.extrasOf(key)).model,
    set(model) {
      if (session()) void useToasts().attempt(() => updateSession(useServices(), key, { model }))
      else drafts.change(key, { model })
    },
  })
  const answering = computed(() =>
    data.openRuns.find((run) => run.sessionId === key && run.trigger === 'chat' && !run.waiting),
  )
  const canSend = computed(() => {
    const { attachments, reading } = drafts.extrasOf(key)
    const busy = sending.value || answering.value || reading.length > 0
    return !busy && (text.value.trim() !== '' || attachments.length > 0)
  })

  async function submit(): Promise<void> {
    if (!canSend.value) return
    const { attachments, harnessId } = drafts.extrasOf(key)
    const input = { sessionId: session()?.id, text: text.value, model: model.value }
    // Cleared first, so that what is typed during the save belongs to the next message.
    text.value = ''
    drafts.change(key, { attachments: [], problems: [], harnessId: undefined })
    sending.value = true
    // A message that waits goes back into the draft, where it is seen and outlives a closed tab.
    let isBack = false
    const putBack = (): void => {
      if (!isBack) text.value = input.text + text.value
      isBack = true
    }
    const slow = useServices().server && setTimeout(putBack, SLOW_SAVE_MS)
    try {
      await send({ ...input, attachments, harnessId })
      if (isBack && text.value.startsWith(input.text))
        text.value = text.value.slice(input.text.length)
    } catch (error) {
      putBack()
      drafts.change(key, { attachments, harnessId, problems: [messageOf(error)] })
    } finally {
      clearTimeout(slow)
      sending.value = false
    }
  }

  return { text, model, answering, canSend, submit }
}
