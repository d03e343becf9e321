import { typedHosts } from '../agent/typed-hosts'
import { fill, templatesOf } from '../harness/template'
import type { Harness, Plan, Progress, Run, Session, Task, WatchSource } from '../records'
import { localZone } from '../schedule/zone'
import type { Transaction } from '../store/transact'
import { DEFAULT_DEADLINE_MS } from '../tasks/draft'

export function chatPlan(session: Session, prompt: string, harness: Harness | null): Plan {
  return {
    prompt,
    harness,
    model: session.model,
    tools: null,
    typedHosts: [...session.typedHosts, ...hostsIn(harness)],
    folders: [],
    deadlineMs: DEFAULT_DEADLINE_MS,
    runBudget: {},
    onlyIfNews: false,
    watch: null,
    timeZone: localZone(),
    historyBefore: session.nextPosition,
  }
}

/** The run with its plan, from the task as it is now; or why it cannot start. */
export async function withPlan(
  tx: Transaction,
  run: Run,
): Promise<(Run & { plan: Plan }) | string> {
  if (run.plan) return { ...run, plan: run.plan }
  const taskId = run.taskId ?? ''
  const [task, progress] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  if (!task) return 'The task was deleted.'
  const harness = task.harnessId === null ? null : await tx.get('harnesses', task.harnessId)
  if (harness === undefined) return "The task's harness no longer exists."
  const session = await targetSession(tx, task, progress)

  const { prompt, onlyIfNews, watch, timeZone } = task
  const typed = task.author === 'user' ? typedHosts(`${prompt} ${addressesIn(watch?.source)}`) : []
  return {
    ...run,
    title: task.name,
    sessionId: run.rehearsal ? null : (session?.id ?? null),
    previousRunId: progress?.lastSuccess?.runId ?? null,
    plan: {
      ...{ prompt, harness, onlyIfNews, watch, timeZone },
      ...meansOf(task),
      typedHosts: [...typed, ...hostsIn(harness)],
      historyBefore: session?.nextPosition ?? 0,
    },
  }
}

type Means = Pick<Plan, 'model' | 'effort' | 'tools' | 'folders' | 'deadlineMs' | 'runBudget'>

/** What a run works with, as against what it is to do. Changing these is how a failure is mended. */
export function meansOf({ model, effort, tools, folders, deadlineMs, runBudget }: Task): Means {
  return { model, effort, tools, folders, deadlineMs, runBudget }
}

/** Where a task delivers, if that exists. The kept session also stands in for a deleted one. */
export async function targetSession(
  tx: Transaction,
  { delivery }: Task,
  progress: Progress | undefined,
): Promise<Session | undefined> {
  if (delivery.kind === 'new') return undefined
  const chosen = delivery.kind === 'existing' && (await tx.get('sessions', delivery.sessionId))
  if (chosen) return chosen
  return progress?.keptSessionId ? tx.get('sessions', progress.keptSessionId) : undefined
}

// A selector like `div.info` and a variable like `{{ steps.news }}` read as sites, and are none.
function addressesIn(source: WatchSource | undefined): string {
  if (source?.kind === 'url') return source.url
  return source?.kind === 'tool' ? JSON.stringify(source.arguments) : ''
}

function hostsIn(harness: Harness | null): string[] {
  const templates = harness?.steps.flatMap(templatesOf) ?? []
  return templates.flatMap((template) => typedHosts(fill(template, () => '{}')))
}
