import type { Access, HostTool, ToolList } from '../api/types'
import { hostAccess } from '../policy/access'
import { permissionsOf, type RunContext, type RuntimeDeps } from '../runs/context'
import { hostUnreachable, withRetries } from '../runs/retry'
import type { Plan, Run, ToolSchema } from '../schema'
import { OWN_TOOLS } from './tools'
import { runTools } from './tools/run-control'
import type { OwnTool } from './tools/tool'

export type Tool = (OwnTool & { label: string; effect: 'own' }) | HostTool

export interface Toolbox extends Pick<ToolList, 'problems' | 'briefing'> {
  schemas: ToolSchema[]
  /** By the name that the model knows, or by its label. */
  find(name: string): Tool | undefined
}

export interface Offer {
  /** Labels; null offers every tool. */
  only: string[] | null
  /** If set, adds `end_run` and `keep_note`. */
  unattended: { mayBeQuiet: boolean } | null
}

export function offerFor(
  run: Pick<Run, 'trigger'>,
  plan: Pick<Plan, 'tools' | 'onlyIfNews'>,
): Offer {
  return {
    only: plan.tools,
    unattended: run.trigger === 'chat' ? null : { mayBeQuiet: plan.onlyIfNews },
  }
}

export async function listTools(
  { hostTools }: Pick<RuntimeDeps, 'hostTools'>,
  { only, unattended }: Offer,
  signal?: AbortSignal,
  access?: Access,
): Promise<Toolbox> {
  const hosted =
    only?.length === 0
      ? { tools: [], problems: [], briefing: [] }
      : await hostTools.list(only, signal, access)
  const own = OWN_TOOLS.filter(({ name }) => only?.includes(name) ?? true)
  // If a tool that the task names is missing, the run must not end as quiet.
  const lacking = only !== null && hosted.problems.length > 0
  const tools: Tool[] = [
    ...own.map(labelled),
    ...hosted.tools,
    // Last, so that chats and tasks share as long a prefix as they can.
    ...(unattended ? runTools(unattended.mayBeQuiet && !lacking).map(labelled) : []),
  ]
  return {
    schemas: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    find: (name) =>
      tools.find((tool) => tool.name === name) ?? tools.find((tool) => tool.label === name),
    problems: hosted.problems,
    briefing: hosted.briefing,
  }
}

export async function openToolbox(ctx: RunContext, scope: string, offer: Offer): Promise<Toolbox> {
  const access = hostAccess(await permissionsOf(ctx))
  const toolbox = await withRetries(ctx, scope, () =>
    listTools(ctx, offer, ctx.signal, access).catch(hostUnreachable),
  )
  for (const problem of toolbox.problems) ctx.notes.add(problem)
  return toolbox
}

const labelled = (tool: OwnTool): Tool => ({ ...tool, label: tool.name, effect: 'own' })
