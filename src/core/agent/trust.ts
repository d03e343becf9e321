import { InputError } from '../errors'
import { siteGrant } from '../grants'
import type { Access } from '../ports/host'
import type { Ask, Grant, ToolCall } from '../records'
import type { RunEnv } from '../runs/env'
import { read } from '../store/transact'
import type { Tool } from './toolbox'

export type Question = Pick<Ask, 'kind' | 'text' | 'grant'>

/** Read afresh for each call, so that a grant taken back stops a run that is under way. */
export async function accessOf(
  { store, run, plan }: RunEnv,
  allowedOnce: Grant[] = [],
): Promise<Access> {
  const holder =
    run.taskId === null
      ? await read(store, 'sessions', run.sessionId ?? '')
      : await read(store, 'tasks', run.taskId)
  return {
    grants: [...(holder?.grants ?? []), ...plan.typedHosts.map(siteGrant), ...allowedOnce],
    folders: plan.folders,
  }
}

/** What the user must be asked before this call, if anything. */
export async function questionAbout(
  env: RunEnv,
  tool: Tool,
  call: ToolCall,
): Promise<Question | undefined> {
  if (tool.effect === 'read') return undefined
  if (tool.effect === 'own') {
    const text = await tool.confirm?.(call.arguments, env).catch(refusedAnyway)
    return text === undefined
      ? undefined
      : { kind: tool.makesTask ? 'task' : 'tool', text, grant: null }
  }

  const { grants } = await accessOf(env)
  if (grants.includes(tool.label)) return undefined
  if (tool.effect === 'act')
    return { kind: 'tool', text: `Allow ${tool.label}?`, grant: tool.label }

  // A bad address is the host's to refuse. It also checks where redirects and names lead.
  const url = String(call.arguments.url)
  const host = URL.canParse(url) ? new URL(url).host : ''
  return host === '' || grants.includes(siteGrant(host))
    ? undefined
    : fetchQuestion(siteGrant(host), url)
}

export function fetchQuestion(grant: Grant, url: string): Question {
  return { kind: 'tool', text: `Fetch ${url}?`, grant }
}

export function unknownOutcome(label: string): Question {
  const text = `${label} was cut off, and may or may not have happened.`
  return { kind: 'unknown', text, grant: null }
}

/** A call with bad arguments needs no approval: running it gives the model the same error. */
function refusedAnyway(error: unknown): undefined {
  if (error instanceof InputError) return undefined
  throw error
}
