<script setup lang="ts">
import type { Session } from '@core/schema'
import { Pencil } from '@lucide/vue'
import { computed, ref } from 'vue'
import { useDrafts } from '../chat/drafts'
import { menuFor } from '../chat/session-actions'
import { useData } from '../state/data'
import AppMenu from '../ui/AppMenu.vue'
import { isPhone, isTouch } from '../ui/screen'
import StatusMark from '../ui/StatusMark.vue'
import { useNavigation } from '../state/navigation'
import SideRow from './SideRow.vue'

const props = defineProps<{ session: Session; label?: string }>()
const data = useData()
const drafts = useDrafts()
const navigation = useNavigation()

const current = computed(() => navigation.sessionId === props.session.id)
const status = computed(
  () => data.openRuns.find((run) => run.sessionId === props.session.id)?.status,
)
// A hundred menus would slow the first frame, so a row gets its own when it is first approached.
const approached = ref(false)
</script>

<template>
  <div class="group relative" @pointerenter="approached = true" @focusin="approached = true">
    <SideRow
      :label="label ?? session.title"
      :current="current"
      :title="session.title"
      class="group-focus-within:pr-8 group-hover:pr-8 group-has-aria-expanded:pr-8 touch:pr-11!"
      :class="{ 'font-medium': session.unread }"
      @click="navigation.go({ page: 'chat', sessionId: session.id })"
    >
      <StatusMark v-if="status" :status="status" icon-only />
      <span
        v-else-if="session.unread && !current"
        role="img"
        aria-label="Unread"
        class="mx-0.5 size-1.5 rounded-full bg-primary"
      />
      <Pencil
        v-else-if="!current && drafts.textOf(session.id)"
        role="img"
        aria-label="Draft"
        class="size-3 text-muted"
      />
    </SideRow>
    <AppMenu
      v-if="approached || isTouch || isPhone"
      label="Actions"
      :items="menuFor(session)"
      class="absolute top-px right-px opacity-0 group-focus-within:opacity-100 group-hover:opacity-100 aria-expanded:opacity-100 touch:opacity-100"
    />
  </div>
</template>
