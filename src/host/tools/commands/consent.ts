import { join } from 'node:path'
import { z } from 'zod'
import {
  grantedCommandIn,
  RUN_COMMAND,
  userCommandIn,
  userCommandPermission,
} from '@core/policy/commands'
import { InputError } from '@core/util/errors'
import { showInvisible } from '@core/util/text'
import type { HostContext } from '../../base/context'
import { jsonFile } from '../../base/json-file'

/** The host's own list of what may run. Tasks and approvals can narrow it, but not widen it. */
export interface Consent {
  list(): string[]
  has(permission: string): Promise<boolean>
  allow(permissions: string[], fromPage: boolean): Promise<void>
  remove(permission: string): void
  /** Records that the user approved one call. */
  approve(command: string, sandboxed: boolean, fromPage: boolean): Promise<void>
  /** Whether an approved call may run. An approval to run with the user's rights is used up. */
  takeApproval(command: string, sandboxed: boolean): boolean
}

/** Lets approved calls run in the sandbox. A page is asked for it once, not at each approval. */
const APPROVALS = 'approvals'
const NOT_CONFIRMED =
  'That command was not confirmed. Zod asks in a system dialog, in the terminal that runs zod web, or through zod confirm on a server.'

export function createConsent(
  { home, confirm }: Pick<HostContext, 'home' | 'confirm'>,
  hasSandbox: () => Promise<boolean>,
): Consent {
  const texts = z.array(z.string()).default([])
  const file = jsonFile(join(home, 'commands.json'), z.object({ allowed: texts, once: texts }))
  const list = (): string[] => file.read().allowed
  const sandboxIsAllowed = (): boolean => list().some((id) => userCommandIn(id) === undefined)

  /** With no sandbox a grant means more, so one that was confirmed for the sandbox does not count. */
  async function entryFor(permission: string): Promise<string> {
    const granted = grantedCommandIn(permission)
    return granted === undefined || (await hasSandbox())
      ? permission
      : userCommandPermission(granted)
  }

  async function ask(entries: string[]): Promise<void> {
    const question = `Let Zod run ${entries.length === 1 && entries[0]?.includes(':') ? 'this command' : 'commands'}?`
    if (!(await confirm(question, entries.map(describe).join('\n\n'))))
      throw new InputError(NOT_CONFIRMED)
  }

  async function allow(permissions: string[], fromPage: boolean): Promise<void> {
    const entries = new Set<string>()
    for (const permission of permissions) entries.add(await entryFor(permission))
    const added = [...entries].filter((entry) => !list().includes(entry))
    if (fromPage && added.length > 0) await ask(added)
    file.update((value) => (value.allowed = [...new Set([...value.allowed, ...added])]))
  }

  async function approve(command: string, sandboxed: boolean, fromPage: boolean): Promise<void> {
    if (sandboxed && (await hasSandbox()))
      return allow(sandboxIsAllowed() ? [] : [APPROVALS], fromPage)
    const entry = userCommandPermission(command)
    if (list().includes(entry)) return
    if (fromPage) await ask([entry])
    file.update((value) => value.once.push(entry))
  }

  function takeApproval(command: string, sandboxed: boolean): boolean {
    if (sandboxed) return sandboxIsAllowed()
    const entry = userCommandPermission(command)
    const place = file.read().once.indexOf(entry)
    if (place >= 0) file.update((value) => value.once.splice(place, 1))
    return place >= 0 || list().includes(entry)
  }

  return {
    list,
    allow,
    approve,
    takeApproval,
    has: async (permission) => list().includes(await entryFor(permission)),
    remove: (entry) =>
      file.update((value) => (value.allowed = value.allowed.filter((id) => id !== entry))),
  }
}

function describe(entry: string): string {
  const sandbox = "in a sandbox, where it can change the files in its task's or chat's folders"
  if (entry === APPROVALS) return `Each command that you approve in Zod then runs ${sandbox}.`
  if (entry === RUN_COMMAND) return `Any command that the model chooses, unasked, ${sandbox}.`
  const granted = grantedCommandIn(entry)
  // The warning comes first, so that a long command cannot push it out of sight.
  return granted === undefined
    ? `With your rights, so that it can do anything that you can:\n${showInvisible(userCommandIn(entry) ?? entry)}`
    : `Unasked, ${sandbox}:\n${showInvisible(granted)}`
}
