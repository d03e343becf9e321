<script setup lang="ts">
import {
  Folder,
  Globe,
  KeyRound,
  LockKeyhole,
  Mail,
  Send,
  SquareTerminal,
  TriangleAlert,
} from '@lucide/vue'
import type { Component } from 'vue'
import {
  ANYTHING,
  folderIn,
  isDelivery,
  UNCONFINED,
  withoutTwins,
  type Permission,
} from '@core/policy/access'
import { isCommandPermission } from '@core/policy/commands'
import { isMailReading } from '@core/policy/mail'
import { secretGrant } from '@core/schema/secret'
import { grantLabel } from './grant-words'

defineProps<{ permissions: Permission[] }>()

const REASONS: Partial<Record<Permission['source'], string>> = {
  prompt: 'in the prompt',
  watch: 'watched',
  harness: 'in the harness',
  host: 'tied to its site',
}

const isWarning = (id: string): boolean => id === ANYTHING || id === UNCONFINED

function iconOf({ id, source }: Permission): Component {
  if (id.startsWith(secretGrant(''))) return LockKeyhole
  if (isWarning(id)) return TriangleAlert
  if (isCommandPermission(id)) return SquareTerminal
  if (isMailReading(id)) return Mail
  if (source === 'grant') return KeyRound
  return folderIn(id) ? Folder : isDelivery(id) ? Send : Globe
}
</script>

<template>
  <ul>
    <li
      v-for="permission in withoutTwins(permissions)"
      :key="permission.id"
      class="flex min-h-7 items-center gap-2"
    >
      <component :is="iconOf(permission)" class="size-3.5 shrink-0 text-muted" />
      <span
        class="min-w-0 flex-1 wrap-anywhere whitespace-pre-wrap"
        :class="{ 'text-warning': isWarning(permission.id) }"
        :title="permission.id"
        >{{ grantLabel(permission.id) }}</span
      >
      <span v-if="REASONS[permission.source]" class="shrink-0 text-xs text-muted">{{
        REASONS[permission.source]
      }}</span>
      <slot :permission />
    </li>
  </ul>
</template>
