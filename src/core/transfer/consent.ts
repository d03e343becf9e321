// What an imported file asks for, and how that is withheld when the user declines.
import { callHost, type HostFetch } from '../api/client'
import type { SealedPreview } from '../api/move'
import {
  ALL_FOLDERS,
  describePermission,
  exceptPermissions,
  folderIn,
  harnessAccess,
  sendPermission,
  withMail,
  withoutTwins,
  withSandboxStatus,
  withSecrets,
  type Permission,
} from '../policy/access'
import { allowCommands, isCommandPermission, userCommandIn } from '../policy/commands'
import { isMailReading } from '../policy/mail'
import { siteGrant, type Harness, type Session, type Task } from '../schema'
import { secretGrant } from '../schema/secret'
import type { ImportPlan } from './plan'

/** A task, a harness or a session of the file, as it is here now and as it would be. */
export interface AccessChange {
  id: string
  name: string
  before: Permission[]
  after: Permission[]
}

export interface AccessRequest extends Pick<AccessChange, 'id' | 'name'> {
  permissions: Permission[]
}

/** The permissions that the user must agree to. `coming` is added to the host by the same import. */
export async function accessRequests(
  hostFetch: HostFetch,
  changes: AccessChange[],
  coming?: Pick<SealedPreview, 'secrets' | 'mailAccounts'>,
): Promise<AccessRequest[]> {
  const { allowed } = await callHost(hostFetch, 'GET /api/folders')
  const secrets = await callHost(hostFetch, 'GET /api/secrets')
  const accounts = await callHost(hostFetch, 'GET /api/mail')
  const allSecrets = [...secrets, ...(coming?.secrets ?? [])]
  accounts.push(...(coming?.mailAccounts ?? []))
  const { missing, noSandbox } = await commandsInHost(hostFetch, changes)
  // Agreeing to a folder or a command also allows it in the host, so one that is not there is new.
  const isHeld = ({ id }: Permission): boolean =>
    folderIn(id)
      ? id === ALL_FOLDERS || allowed.includes(folderIn(id) ?? '')
      : !missing.includes(id)
  const requests = changes
    .map(({ before, after, ...change }) => ({
      ...change,
      permissions: exceptPermissions(
        withSandboxStatus(withSecrets(withMail(after, accounts), allSecrets), noSandbox),
        withSandboxStatus(withSecrets(before, secrets).filter(isHeld), noSandbox),
      ),
    }))
    .filter(({ permissions }) => permissions.length > 0)
  // With no folder allowed and no site to send to, the default access to folders needs no question.
  const asksForNothing =
    !coming &&
    allowed.length === 0 &&
    requests.every(({ permissions }) => permissions.every(({ id }) => id === ALL_FOLDERS))
  return asksForNothing ? [] : requests
}

async function commandsInHost(
  hostFetch: HostFetch,
  changes: AccessChange[],
): Promise<{ missing: string[]; noSandbox: string | null }> {
  const permissions = changes
    .flatMap(({ after }) => after.map(({ id }) => id))
    .filter(isCommandPermission)
  if (permissions.length === 0) return { missing: [], noSandbox: null }
  const missing = await callHost(hostFetch, 'POST /api/commands/missing', { permissions })
  return { missing, ...(await callHost(hostFetch, 'GET /api/commands/status')) }
}

/** Call this once the user has agreed, and before anything is saved. A page is asked once for all. */
export const allowRequestedCommands = (
  hostFetch: HostFetch,
  requests: AccessRequest[],
): Promise<void> =>
  allowCommands(
    hostFetch,
    requests.flatMap(({ permissions }) => permissions.map(({ id }) => id)),
  )

export function describeRequests(
  requests: AccessRequest[],
  describe: (permission: string, ownerId: string) => string = describePermission,
): ImportPlan['access'] {
  return requests.map(({ id, name, permissions }) => ({
    name,
    allows: withoutTwins(permissions).map((permission) => describe(permission.id, id)),
  }))
}

/** A harness has access of its own, as other tasks and chats can use it too. */
export function harnessChanges(
  harnesses: Pick<Harness, 'id' | 'name' | 'steps' | 'withheld'>[],
  here: Harness[],
): AccessChange[] {
  return harnesses.map((harness) => ({
    id: harness.id,
    name: harness.name,
    before: harnessAccess(here.find(({ id }) => id === harness.id)),
    after: harnessAccess(harness),
  }))
}

/** Returns a function that takes the declined permissions away from a task, harness or session. */
export function withholder(
  declined: AccessRequest[],
): <
  T extends { id: string } & Partial<
    Pick<Task, 'grants' | 'withheld' | 'send'> & Pick<Session, 'typedHosts'>
  >,
>(
  row: T,
) => T {
  const idsByOwner = new Map<string, string[]>()
  for (const { id, permissions } of declined)
    idsByOwner.set(id, [...(idsByOwner.get(id) ?? []), ...permissions.map((each) => each.id)])

  return (row) => {
    const ids = idsByOwner.get(row.id)
    if (!ids) return row
    const { grants, send, typedHosts, withheld = [] } = row
    const rest = {
      ...row,
      ...(grants && { grants: grants.filter((grant) => !ids.includes(grant)) }),
      ...(send && { send: send.filter((id) => !ids.includes(sendPermission(id))) }),
    }
    if (typedHosts)
      return { ...rest, typedHosts: typedHosts.filter((host) => !ids.includes(siteGrant(host))) }
    // A declined grant for a site is withheld too, or the prompt could bring that site back.
    const implied = ids.filter(
      (id) =>
        folderIn(id) ||
        userCommandIn(id) ||
        isMailReading(id) ||
        id.startsWith(siteGrant('')) ||
        id.startsWith(secretGrant('')),
    )
    return { ...rest, withheld: [...new Set([...withheld, ...implied])] }
  }
}
