<script setup lang="ts">
import { AppWindow, DatabaseBackup } from '@lucide/vue'
import { DialogContent, DialogPortal, DialogRoot, DialogTitle } from 'reka-ui'
import { computed, ref } from 'vue'
import { messageOf } from '@core/util/errors'
import type { Archive, OwnershipStatus } from '../background/archive'
import { useServices } from '../state/services'
import EmptyState from '../ui/EmptyState.vue'

const { archive, ownership } = defineProps<{ archive: Archive; ownership: OwnershipStatus }>()

const SCREENS = {
  elsewhere: {
    icon: AppWindow,
    title: 'Your profile is not in this browser',
    description:
      'It was last used in another browser, the desktop app or the command line, or this ' +
      "browser's storage was cleared. Bringing it here stops the other place from running it.",
  },
  loading: {
    icon: DatabaseBackup,
    title: 'Loading your profile…',
    description: 'Your tasks, sessions and runs are being read from the archive.',
  },
  restoring: {
    icon: DatabaseBackup,
    title: 'Restoring a backup…',
    description: 'Tasks wait until it is loaded.',
  },
  unreadable: { icon: DatabaseBackup, title: 'Zod cannot open its data' },
}

const { desktop } = useServices()
const busy = ref(false)
const failure = ref<string>()
const problem = computed(() => failure.value ?? ownership.problem)

// The desktop takes the profile without asking.
const screen = computed(() => {
  if (ownership.state === 'unreadable') return 'unreadable'
  if (ownership.restoring) return 'restoring'
  return desktop || busy.value ? 'loading' : 'elsewhere'
})

/** The screen can appear while the user is typing, and a stray key must not press the button. */
function focusScreen(event: Event): void {
  event.preventDefault()
  ;(event.target as HTMLElement).focus()
}

async function useHere(): Promise<void> {
  busy.value = true
  failure.value = undefined
  try {
    await archive.useHere()
  } catch (error) {
    failure.value = `Nothing was lost, but the profile could not be loaded: ${messageOf(error)}`
  } finally {
    busy.value = false
  }
}
</script>

<template>
  <DialogRoot open>
    <DialogPortal>
      <DialogContent
        class="fixed inset-0 z-50 grid place-content-center justify-items-center bg-canvas outline-none"
        :aria-describedby="undefined"
        @open-auto-focus="focusScreen"
      >
        <DialogTitle class="sr-only">Profile</DialogTitle>
        <EmptyState v-bind="SCREENS[screen]" aria-live="polite">
          <button v-if="screen === 'elsewhere'" class="btn btn-primary" @click="useHere">
            Use Zod here
          </button>
        </EmptyState>
        <p v-if="problem" role="alert" class="max-w-md px-6 text-center text-error">
          {{ problem }}
        </p>
      </DialogContent>
    </DialogPortal>
  </DialogRoot>
</template>
