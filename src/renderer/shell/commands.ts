import {
  Activity,
  CalendarClock,
  MessageSquare,
  Plus,
  Settings,
  SquarePen,
  SunMoon,
  Workflow,
} from '@lucide/vue'
import { computedAsync, refDebounced } from '@vueuse/core'
import { computed, ref, type Component, type ComputedRef, type Ref } from 'vue'
import { search } from '@core/api/calls'
import type { Hit } from '@core/api/types'
import type { Destination, SettingsSection } from '@core/schema/destination'
import { updateSettings } from '@core/store/settings'
import { messageOf } from '@core/util/errors'
import { formatDay } from '@core/util/format'
import { SECTIONS } from '../settings/sections'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { PAGES } from './pages'
import { THEMES } from './theme'

const MOST_NAMED = 12
const MOST_HITS = 30

export interface Command {
  title: string
  icon: Component
  /** What kind of thing it is, or when it was written. */
  aside?: string
  snippet?: string
  run(): unknown
}

const opening = (title: string, icon: Component, place: Destination, aside?: string): Command => ({
  title,
  icon,
  aside,
  run: () => useNavigation().go(place),
})

function namedCommands(): Command[] {
  const { sessions, tasks, harnesses } = useData()
  return [
    opening('New chat', SquarePen, { page: 'chat' }),
    opening('New task', Plus, { drawer: 'form' }),
    opening('Scheduler', CalendarClock, { drawer: 'tasks' }),
    ...PAGES.map(({ page, title, icon }) => opening(title, icon, { page })),
    ...sessions
      .filter(({ taskId, pinned }) => pinned || !taskId)
      .map(({ id, title }) =>
        opening(title, MessageSquare, { page: 'chat', sessionId: id }, 'Session'),
      ),
    ...tasks.map(({ id, name }) =>
      opening(name, CalendarClock, { drawer: 'task', taskId: id }, 'Task'),
    ),
    ...harnesses.map(({ id, name }) =>
      opening(name, Workflow, { page: 'harnesses', harnessId: id }, 'Harness'),
    ),
    ...(Object.keys(SECTIONS) as SettingsSection[]).map((section) =>
      opening(`Settings: ${SECTIONS[section].title}`, Settings, { page: 'settings', section }),
    ),
    ...THEMES.map(({ value, label }) => ({
      title: `${label} theme`,
      icon: SunMoon,
      run: () => updateSettings(useServices().store, { theme: value }),
    })),
  ]
}

function commandFor({ title, snippet, at, sessionId, messageId, runId }: Hit): Command {
  const day = formatDay(at, Date.now())
  const command = sessionId
    ? opening(
        title,
        MessageSquare,
        { page: 'chat', sessionId, messageId: messageId ?? undefined },
        day,
      )
    : opening(title, Activity, { drawer: 'run', runId: runId ?? '' }, day)
  return { ...command, snippet: snippet === title ? undefined : snippet }
}

/** What the palette lists: things whose name matches, then what full-text search finds. */
export function useCommands(query: Ref<string>): {
  commands: ComputedRef<Command[]>
  /** What to say under the list. */
  remark: ComputedRef<string>
} {
  const typed = computed(() => query.value.trim())
  const settled = refDebounced(typed, 120)
  const problem = ref('')
  const searching = ref(false)
  const hits = computedAsync(
    () => {
      problem.value = ''
      return settled.value
        ? search(useServices().hostFetch, { query: settled.value, limit: MOST_HITS })
        : []
    },
    [],
    {
      evaluating: searching,
      onError: (error) => (problem.value = `Search failed: ${messageOf(error)}`),
    },
  )
  const pending = computed(() => searching.value || settled.value !== typed.value)

  const named = computed(namedCommands)
  const commands = computed(() => {
    const words = typed.value.toLowerCase().split(/\s+/)
    const leads = ({ title }: Command): number =>
      Number(title.toLowerCase().startsWith(words.join(' ')))
    const matching = named.value
      .filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)))
      .sort((a, b) => leads(b) - leads(a))
      .slice(0, MOST_NAMED)
    const isListed = (hit: Hit): boolean =>
      hit.kind === 'session' && matching.some(({ title }) => title === hit.title)
    const found = pending.value || problem.value ? [] : hits.value.filter((hit) => !isListed(hit))
    return [...matching, ...found.map(commandFor)]
  })
  const remark = computed(
    () =>
      problem.value ||
      (commands.value.length ? '' : pending.value ? 'Searching…' : 'Nothing found'),
  )
  return { commands, remark }
}
