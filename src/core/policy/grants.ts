import { allowFolder } from '../api/calls'
import type { HostFetch } from '../api/client'
import type { Grant, Session, Task } from '../schema'
import type { Store } from '../store/port'
import {
  everyRow,
  requireTask,
  transact,
  type AppContext,
  type Transaction,
} from '../store/transact'
import { BY_USER, withVersion } from '../store/versions'
import { InputError } from '../util/errors'
import { ALL_FOLDERS, folderIn } from './access'
import { allowCommands } from './commands'

/** Grants change one at a time, so that two people or tabs never undo each other's changes. */
export interface GrantChange {
  add?: Grant[]
  remove?: Grant[]
}

const changed = (grants: Grant[], { add = [], remove = [] }: GrantChange): Grant[] =>
  [...new Set([...grants, ...add])].filter((grant) => !remove.includes(grant))

/** Adding a `folder:` permission restores one that was withheld. It is not kept as a grant. */
export async function putTaskGrants(
  tx: Transaction,
  task: Task,
  { add = [], remove }: GrantChange,
  now: number,
): Promise<Task> {
  const folders = add.filter(folderIn)
  const unknown = folders.find((id) => !task.withheld?.includes(id))
  if (unknown)
    throw new InputError(
      `"${unknown}" was not withheld from this task. Edit the task to change its folders.`,
    )
  const edited = {
    ...task,
    grants: changed(task.grants, { add, remove: [...(remove ?? []), ...folders] }),
    withheld: task.withheld?.filter((id) => !folders.includes(id)),
    updatedAt: now,
  }
  const numbered = await withVersion(tx, 'tasks', edited, BY_USER, now)
  tx.put('tasks', numbered)
  return numbered
}

export const withSessionGrants = (session: Session, change: GrantChange, now: number): Session => ({
  ...session,
  grants: changed(session.grants, change),
  editedAt: now,
})

export function changeTaskGrants(
  { store, clock }: AppContext,
  id: string,
  change: GrantChange,
): Promise<Task> {
  return transact(store, async (tx) =>
    putTaskGrants(tx, await requireTask(tx, id), change, clock.now()),
  )
}

export function changeSessionGrants(
  { store, clock }: AppContext,
  id: string,
  change: GrantChange,
): Promise<void> {
  return transact(store, async (tx) => {
    const session = await tx.get('sessions', id)
    if (session) tx.put('sessions', withSessionGrants(session, change, clock.now()))
  })
}

/**
 * Takes back every grant for an MCP server's tools, so that another server of the same name does
 * not inherit them. Returns whether there were any.
 */
export async function revokeServerGrants(
  store: Store,
  server: string,
  now: number,
): Promise<boolean> {
  const ofServer = ({ grants }: Task | Session): Grant[] =>
    grants.filter((grant) => grant.startsWith(`${server}/`))
  const holders = async (table: 'tasks' | 'sessions'): Promise<string[]> =>
    (await everyRow(store, table)).filter((row) => ofServer(row).length > 0).map(({ id }) => id)
  const [tasks, sessions] = await Promise.all([holders('tasks'), holders('sessions')])
  await transact(store, async (tx) => {
    for (const task of await Promise.all(tasks.map((id) => tx.get('tasks', id))))
      if (task) await putTaskGrants(tx, task, { remove: ofServer(task) }, now)
    for (const session of await Promise.all(sessions.map((id) => tx.get('sessions', id))))
      if (session)
        tx.put('sessions', withSessionGrants(session, { remove: ofServer(session) }, now))
  })
  return tasks.length + sessions.length > 0
}

/**
 * Call this before adding grants. The host keeps its own lists of commands and of folders, and a
 * folder that was declined on import is not in them.
 */
export async function allowInHost(hostFetch: HostFetch, task: Task, ids: string[]): Promise<void> {
  await allowCommands(hostFetch, ids)
  for (const id of ids.filter((each) => task.withheld?.includes(each) && each !== ALL_FOLDERS)) {
    const path = folderIn(id)
    if (path) await allowFolder(hostFetch, path)
  }
}
