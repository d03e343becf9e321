import type { Access, HostTool, ToolList } from '../api/types'
import { hostAccess } from '../policy/access'
import { permissionsOf, RunFailure, type RunContext, type RuntimeDeps } from '../runs/context'
import { END_RUN, KEEP_NOTE } from '../runs/report'
import { hostUnreachable, withRetries } from '../runs/retry'
import type { Plan, Run, ToolSchema } from '../schema'
import { read } from '../store/transact'
import { skillIsMissing } from '../tasks/skills'
import { DEFAULT_ROUNDS } from '../util/limits'
import { OWN_TOOLS } from './tools'
import { runTools } from './tools/run-control'
import type { OwnTool, Situation } from './tools/tool'

export type Tool = (OwnTool & { label: string; effect: 'own' }) | HostTool

export interface Toolbox extends Pick<ToolList, 'problems' | 'briefing' | 'missingSkills'> {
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

interface Listing {
  signal?: AbortSignal
  access?: Access
  situation?: Situation
  /** Loaded from the start. */
  skills?: string[]
}

const NO_TOOLS: ToolList = { tools: [], problems: [], briefing: [] }
const PLAIN_TASK: Situation = { isChat: false, hasTasks: true, isLong: false }

export async function listTools(
  { hostTools }: Pick<RuntimeDeps, 'hostTools'>,
  { only, unattended }: Offer,
  { signal, access, skills, situation = PLAIN_TASK }: Listing = {},
): Promise<Toolbox> {
  const hosted =
    only?.length === 0 && !skills ? NO_TOOLS : await hostTools.list(only, signal, access, skills)
  const own = OWN_TOOLS.filter(
    ({ name, isUseful }) => only?.includes(name) ?? isUseful?.(situation) ?? true,
  )
  const known = [
    ...own.map(({ name }) => name),
    ...hosted.tools.map(({ label }) => label),
    END_RUN,
    KEEP_NOTE,
  ]
  // A server's problem explains its own tools.
  const missing = (only ?? []).filter(
    (label) =>
      !known.includes(label) &&
      !hosted.problems.some((problem) => problem.startsWith(`${label.split('/')[0]}:`)),
  )
  const problems = [
    ...hosted.problems,
    ...missing.map((label) => `The tool ${label} does not exist, or is switched off.`),
  ]
  // If a tool that the task names is missing, the run must not end as quiet.
  const lacking = only !== null && problems.length > 0
  const tools: Tool[] = [
    ...own.map((tool) => labelled(unattended ? forTask(tool) : tool)),
    ...hosted.tools,
    // Last, so that chats and tasks share as long a prefix as they can.
    ...(unattended ? runTools(unattended.mayBeQuiet && !lacking).map(labelled) : []),
  ]
  return {
    schemas: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    find: (name) =>
      tools.find((tool) => tool.name === name) ?? tools.find((tool) => tool.label === name),
    problems,
    briefing: hosted.briefing,
    missingSkills: hosted.missingSkills,
  }
}

export async function openToolbox(
  ctx: RunContext,
  scope: string,
  offer: Offer,
  rounds = DEFAULT_ROUNDS,
): Promise<Toolbox> {
  const { store, run, plan, signal } = ctx
  const isChat = run.trigger === 'chat'
  const [permissions, hasTasks] = await Promise.all([
    permissionsOf(ctx),
    !isChat || read(store, 'counters', 'tasks').then((row) => !!row?.count),
  ])
  const isLong = rounds > DEFAULT_ROUNDS || plan.usedRounds?.[scope] !== undefined
  const listing = {
    signal,
    access: hostAccess(permissions),
    skills: plan.skills,
    situation: { isChat, hasTasks, isLong },
  }
  const toolbox = await withRetries(ctx, scope, () =>
    listTools(ctx, offer, listing).catch(hostUnreachable),
  )
  // Without its instructions, a run would do other work than was meant.
  if (toolbox.missingSkills?.length)
    throw new RunFailure(toolbox.missingSkills.map(skillIsMissing).join(' '))
  // In a chat, a server's problem is shown if the message names it. The model is told of them all.
  const isAskedFor = (problem: string): boolean =>
    plan.prompt.toLowerCase().includes(/^[^:]+(?=: )/.exec(problem)?.[0].toLowerCase() ?? '')
  for (const problem of toolbox.problems)
    if (!isChat || offer.only !== null || isAskedFor(problem)) ctx.notes.add(problem)
  return toolbox
}

const forTask = (tool: OwnTool): OwnTool =>
  tool.parametersInTask ? { ...tool, parameters: tool.parametersInTask() } : tool

const labelled = (tool: OwnTool): Tool => ({ ...tool, label: tool.name, effect: 'own' })
