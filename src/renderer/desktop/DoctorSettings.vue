<script setup lang="ts">
import { CircleCheck, CircleX, TriangleAlert } from '@lucide/vue'
import { computed, ref, shallowRef } from 'vue'
import {
  judgeSpace,
  ok,
  problem,
  readSample,
  runChecks,
  type Check,
  type Platform,
} from '@core/actions/doctor'
import { messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import { useRunners } from '../state/runners'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'

const MARKS = {
  ok: { icon: CircleCheck, word: 'OK', colour: 'text-success' },
  warning: { icon: TriangleAlert, word: 'Warning', colour: 'text-warning' },
  problem: { icon: CircleX, word: 'Problem', colour: 'text-error' },
}

const services = useServices()
const { archive, server } = services
const runners = useRunners()

const platform: Platform = {
  kind: 'app',
  hasRunner: async () => (server ? (await server.call('status')).isWorking : runners.hostReachable),
  async profile() {
    try {
      await readSample(services)
    } catch (error) {
      const fix = 'Restart Zod. If that does not help, restore a backup under Settings → Data.'
      return { finding: problem(`It cannot be read. ${messageOf(error)}`, fix), readable: false }
    }
    if (!archive) return { finding: ok('It opens, on the server.'), readable: true }
    const finding = await archive.flush().then(
      () => ok('It opens, and the archive has every change.'),
      (error) =>
        problem(
          `Changes are not reaching the archive. ${messageOf(error)}`,
          'Check that the profile’s folder can be written and has room, then restart Zod.',
        ),
    )
    return { finding, readable: true }
  },
  async disk() {
    const fix = 'Free some disk space. Settings → Data shows what the profile holds.'
    const space = await server?.call('space')
    if (space) return judgeSpace(space.freeBytes, space.profileBytes, fix)
    // A page cannot see the disk, only how much of it the browser lets Zod have.
    const { quota = 0, usage = 0 } = await navigator.storage.estimate()
    const finding = judgeSpace(quota - usage, usage, fix)
    return finding.status === 'ok'
      ? ok(`${finding.message.slice(0, -1)} in the app’s storage allowance.`)
      : finding
  },
}

const checks = shallowRef<Check[]>()
const busy = ref(false)
const summary = computed(() => {
  if (busy.value) return 'Checking…'
  if (!checks.value) return 'Not checked yet.'
  const problems = checks.value.filter(({ status }) => status === 'problem').length
  return problems > 0 ? `Found ${plural(problems, 'problem')}.` : 'Nothing needs fixing.'
})

async function check(): Promise<void> {
  busy.value = true
  checks.value = undefined
  await useToasts().attempt(async () => (checks.value = await runChecks(services, platform)))
  busy.value = false
}
</script>

<template>
  <SettingGroup
    title="Health"
    description="The profile, providers, MCP servers, runner and disk. Spends no tokens."
  >
    <template #actions>
      <button class="btn btn-sm" :disabled="busy" @click="check">Check now</button>
    </template>
    <p role="status" class="px-4 py-2.5" :class="checks ? 'font-medium' : 'text-muted'">
      {{ summary }}
    </p>
    <ul v-if="checks" class="divide-y" aria-label="Checks">
      <li
        v-for="({ name, status, message, fix }, index) in checks"
        :key="index"
        class="flex gap-2.5 px-4 py-2.5"
      >
        <component :is="MARKS[status].icon" class="mt-0.5 shrink-0" :class="MARKS[status].colour" />
        <div class="min-w-0 flex-1 wrap-anywhere">
          <p class="font-medium">{{ name }}</p>
          <p class="text-muted">{{ message }}</p>
          <p v-if="fix">{{ fix }}</p>
        </div>
        <span class="mt-0.5 text-xs" :class="MARKS[status].colour">{{ MARKS[status].word }}</span>
      </li>
    </ul>
  </SettingGroup>
</template>
