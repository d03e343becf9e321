import type { Harness, Version } from '../schema'
import { mergeOrRefuse } from '../store/merge-edit'
import { queries } from '../store/queries'
import { transact, type AppContext, type Transaction } from '../store/transact'
import { BY_USER, dropVersions, withVersion } from '../store/versions'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { quoteNames } from '../util/text'
import { harnessProblems } from './check'

export type HarnessDraft = Omit<Harness, 'id' | 'version' | 'updatedAt'> & { id?: string }

/** With `base`, the harness as it was when the edit began, only what was changed is saved. */
export function saveHarness(
  { store, clock }: AppContext,
  draft: HarnessDraft,
  base?: HarnessDraft,
): Promise<Harness> {
  return transact(store, async (tx) => {
    const current = base && (await tx.get('harnesses', draft.id ?? ''))
    const merged = base && current ? mergeOrRefuse('This harness', base, draft, current) : draft
    return putHarness(tx, merged, clock.now())
  })
}

export async function putHarness(
  tx: Transaction,
  draft: HarnessDraft,
  now: number,
  by = BY_USER,
): Promise<Harness> {
  const [problem] = harnessProblems(draft)
  if (problem) {
    const step = problem.step === null ? '' : `Step "${draft.steps[problem.step]?.name}": `
    throw new InputError(step + problem.message)
  }
  const harness = { ...draft, id: draft.id || newId(), name: draft.name.trim(), updatedAt: now }
  const all = await tx.scan(queries.all('harnesses'))
  if (
    all.some(
      ({ id, name }) => id !== harness.id && name.toLowerCase() === harness.name.toLowerCase(),
    )
  )
    throw new InputError(`Another harness is named "${harness.name}".`, 'name')
  const numbered = await withVersion(tx, 'harnesses', harness, by, now)
  tx.put('harnesses', numbered)
  return numbered
}

/** Returns its versions, for `undeleteHarness`. */
export function deleteHarness({ store }: AppContext, id: string): Promise<Version[]> {
  return transact(store, async (tx) => {
    const users = await tx.scan(queries.tasksWithHarness(id))
    if (users.length > 0)
      throw new InputError(
        `This harness is used by ${quoteNames(users)}. Change or delete that first.`,
      )
    tx.delete('harnesses', id)
    return dropVersions(tx, id)
  })
}

export async function undeleteHarness(
  ctx: AppContext,
  harness: Harness,
  versions: Version[],
): Promise<Harness> {
  await transact(ctx.store, (tx) => versions.forEach((version) => tx.put('versions', version)))
  return saveHarness(ctx, harness)
}
