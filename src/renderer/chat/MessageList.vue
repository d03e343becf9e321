<script setup lang="ts">
import type { AssistantMessage, Run, Session, UserMessage } from '@core/schema'
import { read } from '@core/store/transact'
import { ArrowDown } from '@lucide/vue'
import { computed, ref, useTemplateRef, watch } from 'vue'
import { useNavigation } from '../state/navigation'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import IconButton from '../ui/IconButton.vue'
import AssistantTurn from './AssistantTurn.vue'
import { useMessageWindow } from './message-window'
import { useScrolling } from './scrolling'
import UserTurn from './UserTurn.vue'

interface Turn {
  id: string
  said?: UserMessage
  answer?: AssistantMessage
  run?: Run
  /** The message that this answers, when nothing has followed. */
  question?: UserMessage
  fromTask?: boolean
}

const props = defineProps<{ session: Session }>()
const data = useData()
const navigation = useNavigation()
const shown = useMessageWindow(() => props.session)
const { anchor, hasMoreBelow } = useScrolling(
  useTemplateRef('viewport'),
  useTemplateRef('content'),
  shown,
)
const foundId = ref<string>()

const turns = computed(() => {
  const messages = shown.messages.value
  const saved = messages.map((message, index): Turn => {
    if (message.role === 'user') return { id: message.id, said: message }
    const before = messages[index - 1]
    const asked = before?.role === 'user' ? before : undefined
    const fromTask = asked?.origin === 'task'
    const isLast = index === messages.length - 1 && shown.atNewest.value
    return {
      id: message.id,
      answer: message,
      fromTask,
      question: isLast && !fromTask ? asked : undefined,
    }
  })
  // An open run has the id that its message will have, so the answer is not drawn a second time.
  const open = data.openRuns
    .filter((run) => run.sessionId === props.session.id && !run.rehearsal && shown.atNewest.value)
    .map((run): Turn => ({ id: `${run.id}-reply`, run }))
  return [...saved, ...open]
})

function toEnd(): void {
  if (!shown.atNewest.value) shown.moveTo(null)
  anchor.value = 'end'
}

watch(
  () => navigation.page,
  async (page) => {
    foundId.value = page.page === 'chat' ? page.messageId : undefined
    const message = foundId.value && (await read(useServices().store, 'messages', foundId.value))
    if (!message) return toEnd()
    shown.moveTo(message.position)
    anchor.value = { messageId: message.id }
  },
  { immediate: true },
)
</script>

<template>
  <div
    ref="viewport"
    role="log"
    aria-live="off"
    aria-label="Conversation"
    tabindex="0"
    class="relative h-full overflow-y-auto"
  >
    <h1 class="sr-only">{{ session.title }}</h1>
    <div ref="content" class="mx-auto max-w-3xl px-3 py-4 text-base phone:px-1">
      <article
        v-for="{ id, said, answer, run, question, fromTask } in turns"
        :id="id"
        :key="id"
        class="group/turn scroll-mt-6 rounded-box px-3 py-1.5"
        :class="{ 'animate-found': id === foundId }"
      >
        <UserTurn v-if="said" :message="said" />
        <AssistantTurn
          v-else
          :message="answer"
          :run="run"
          :question="question"
          :from-task="fromTask"
        />
      </article>
    </div>
  </div>
  <IconButton
    v-if="anchor !== 'end' && hasMoreBelow"
    :icon="ArrowDown"
    label="Go to the latest"
    class="floating absolute bottom-3 left-1/2 -ml-3.5 rounded-full touch:-ml-5"
    @click="toEnd"
  />
</template>
