<script setup lang="ts">
import { Search } from '@lucide/vue'
import { DialogContent, DialogOverlay, DialogPortal, DialogRoot, DialogTitle } from 'reka-ui'
import { ref, watch } from 'vue'
import { isComposing } from '../chat/keys'
import { useBackToClose } from '../ui/screen'
import { useToasts } from '../ui/toasts'
import { useCommands, type Command } from './commands'

const emit = defineEmits<{ close: [] }>()
const query = ref('')
const active = ref(0)
const { commands, remark } = useCommands(query)
watch(query, () => (active.value = 0))
useBackToClose(
  () => true,
  () => emit('close'),
)

let chosen = false

function choose(command: Command | undefined): void {
  if (!command) return
  chosen = true
  emit('close')
  void useToasts().attempt(command.run)
}

/** If the command moved the focus, leave it there. */
function keepFocus(event: Event): void {
  if (chosen && document.activeElement !== document.body) event.preventDefault()
}

function onKey(event: KeyboardEvent): void {
  if (isComposing(event) || !['Enter', 'ArrowDown', 'ArrowUp'].includes(event.key)) return
  event.preventDefault()
  if (event.key === 'Enter') return choose(commands.value[active.value])
  const count = commands.value.length || 1
  active.value = (active.value + (event.key === 'ArrowDown' ? 1 : count - 1)) % count
  document.getElementById(`command-${active.value}`)?.scrollIntoView({ block: 'nearest' })
}
</script>

<template>
  <DialogRoot open @update:open="emit('close')">
    <DialogPortal>
      <DialogOverlay class="visible-area z-40 bg-black/40 px-6 pt-[12vh] phone:p-2 phone:pb-12">
        <DialogContent
          class="floating mx-auto flex max-h-full max-w-xl flex-col overflow-hidden"
          :aria-describedby="undefined"
          @close-auto-focus="keepFocus"
        >
          <DialogTitle class="sr-only">Search and commands</DialogTitle>
          <div class="flex items-center gap-2.5 border-b px-4">
            <Search class="text-muted" />
            <input
              v-model="query"
              role="combobox"
              aria-label="Search"
              aria-controls="commands"
              :aria-expanded="commands.length > 0"
              :aria-activedescendant="commands.length ? `command-${active}` : undefined"
              placeholder="Search everything, or type a command"
              class="h-12 min-w-0 flex-1 text-base outline-none"
              @keydown="onKey"
            />
          </div>
          <ul
            id="commands"
            role="listbox"
            aria-label="Results"
            class="max-h-[60vh] overflow-y-auto p-1.5 empty:hidden"
          >
            <li
              v-for="(command, index) in commands"
              :id="`command-${index}`"
              :key="index"
              role="option"
              :aria-selected="index === active"
              class="flex cursor-pointer gap-2.5 rounded-field px-2.5 py-1.5 aria-selected:bg-hover touch:py-2.5"
              @pointermove="active = index"
              @click="choose(command)"
            >
              <component :is="command.icon" class="mt-0.5 text-muted" />
              <div class="min-w-0 flex-1">
                <p class="truncate">{{ command.title }}</p>
                <p class="line-clamp-2 text-xs text-muted wrap-anywhere">{{ command.snippet }}</p>
              </div>
              <span class="text-xs/5 text-muted">{{ command.aside }}</span>
            </li>
          </ul>
          <p v-if="remark" role="status" class="p-4 text-center text-muted">{{ remark }}</p>
        </DialogContent>
      </DialogOverlay>
    </DialogPortal>
  </DialogRoot>
</template>
