import type { HostTool } from '../ports/host'
import type { ToolSchema } from '../ports/models'
import type { Plan, Run } from '../records'
import type { RunEnv, World } from '../runs/env'
import { hostUnreachable, withRetries } from '../runs/retry'
import { OWN_TOOLS } from '../tools'
import { runTools } from '../tools/run-control'
import type { OwnTool } from '../tools/tool'

export type Tool = (OwnTool & { label: string; effect: 'own' }) | HostTool

export interface Toolbox {
  schemas: ToolSchema[]
  /** By the name that the model knows, or by its label. */
  find(name: string): Tool | undefined
  /** Servers that could not be asked for their tools. */
  problems: string[]
}

export interface Offer {
  /** Labels; null offers every tool. */
  only: string[] | null
  /** The tools by which an unwatched model ends its run and keeps a note. */
  unwatched: { mayBeQuiet: boolean } | null
}

export function offerFor(
  run: Pick<Run, 'trigger'>,
  plan: Pick<Plan, 'tools' | 'onlyIfNews'>,
): Offer {
  return {
    only: plan.tools,
    unwatched: run.trigger === 'chat' ? null : { mayBeQuiet: plan.onlyIfNews },
  }
}

export async function listTools(
  { hostTools }: Pick<World, 'hostTools'>,
  { only, unwatched }: Offer,
  signal?: AbortSignal,
): Promise<Toolbox> {
  const hosted =
    only?.length === 0 ? { tools: [], problems: [] } : await hostTools.list(only, signal)
  const own = OWN_TOOLS.filter(({ name }) => only?.includes(name) ?? true)
  // Without a tool that the task names, finding nothing is no news that all is well.
  const lacking = only !== null && hosted.problems.length > 0
  const tools: Tool[] = [
    ...own.map(labelled),
    ...hosted.tools,
    // Last, so that chats and tasks share as long a prefix as they can.
    ...(unwatched ? runTools(unwatched.mayBeQuiet && !lacking).map(labelled) : []),
  ]
  return {
    schemas: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    find: (name) =>
      tools.find((tool) => tool.name === name) ?? tools.find((tool) => tool.label === name),
    problems: hosted.problems,
  }
}

export async function openToolbox(env: RunEnv, scope: string, offer: Offer): Promise<Toolbox> {
  const toolbox = await withRetries(env, scope, () =>
    listTools(env, offer, env.signal).catch(hostUnreachable),
  )
  for (const problem of toolbox.problems) env.notes.add(problem)
  return toolbox
}

const labelled = (tool: OwnTool): Tool => ({ ...tool, label: tool.name, effect: 'own' })
