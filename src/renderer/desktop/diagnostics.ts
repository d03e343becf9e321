import { computed, type Ref } from 'vue'
import { callHost } from '@core/api/client'
import { formatDuration, formatExact, formatRelative, plural } from '@core/util/format'
import { useData } from '../state/data'
import { useNow } from '../state/now'
import { useRunners } from '../state/runners'
import { useServices } from '../state/services'
import { usePolled } from './polled'

const UNKNOWN = '…'

const RUNNERS = {
  main: 'Main process (always-on)',
  worker: 'Service worker',
  page: 'This page',
  daemon: 'zod daemon, on the server',
}

const KEY_STORAGE = {
  keyring: "Encrypted with the system's keyring",
  file: 'Not encrypted, in files that only your user can read',
}

/** What to look at, and to paste into a report, when a task did not run. */
export function useDiagnostics(): Ref<Record<string, string>> {
  const { desktop, archive, server, scheduler, hostFetch } = useServices()
  const data = useData()
  const runners = useRunners()
  const now = useNow()
  const { value: status } = usePolled(() => desktop?.status())
  const { value: lag } = usePolled(() => archive?.lag())
  const { value: keys } = usePolled(() =>
    callHost(hostFetch, 'GET /api/providers/key/:id', { id: 'any' }),
  )

  function archiveLag(): string {
    const problem = archive?.ownership().problem
    if (problem) return problem
    if (!lag.value) return runners.hostReachable ? UNKNOWN : 'Out of reach'
    const { commits, since } = lag.value
    if (since === null || commits === 0) return 'Up to date'
    return `${plural(commits, 'change')} behind, for ${formatDuration(Math.max(0, now.value - since))}`
  }

  function serverFacts(): Record<string, string> {
    const known = server?.status.value
    if (!known) return {}
    return {
      Connection: server.state.value === 'open' ? `Live, to ${known.url}` : 'Lost',
      'Up since': formatExact(known.startedAt),
      Profile: known.home,
      Version: known.version,
    }
  }

  return computed(() => {
    const { active } = runners
    const tickAt = {
      ...runners.lastTickAt,
      main: status.value?.lastTickAt,
      daemon: server?.status.value?.lastTickAt,
    }[active]
    const wakeAt = active === 'main' ? status.value?.nextWakeAt : scheduler.nextWakeAt()
    const count = (wanted: string): string =>
      `${data.openRuns.filter((run) => run.status === wanted).length} ${wanted}`
    return {
      'Active runner': RUNNERS[active],
      'Last tick': tickAt ? formatExact(tickAt) : UNKNOWN,
      'Next work': wakeAt ? formatRelative(wakeAt, now.value) : 'Nothing is coming',
      'Open runs': ['running', 'queued', 'waiting'].map(count).join(', '),
      ...(archive ? { Archive: archiveLag() } : serverFacts()),
      Keys: keys.value ? KEY_STORAGE[keys.value.storage] : UNKNOWN,
      ...(status.value && { Version: status.value.version, 'Log file': status.value.logFile }),
    }
  })
}
