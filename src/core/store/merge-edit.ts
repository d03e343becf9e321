import type { HarnessStep } from '../schema'
import { InputError } from '../util/errors'
import { sameValue } from '../util/json'

/**
 * A three-way merge: applies the changes from `base` to `edited` onto `current`, which someone else
 * may have changed meanwhile. A field that both changed differently is a conflict, and keeps the
 * edited value.
 */
export function mergeEdit<T extends object>(
  base: T,
  edited: T,
  current: T,
): { merged: T; conflicts: (keyof T & string)[] } {
  const merged = { ...current }
  const conflicts: (keyof T & string)[] = []
  for (const key of Object.keys({ ...base, ...edited }) as (keyof T & string)[]) {
    const versions = [base[key], edited[key], current[key]] as const
    const result = (FIELD_MERGES[key] ?? mergeValue)(...versions)
    if (result === CONFLICT) conflicts.push(key)
    merged[key] = (result === CONFLICT ? edited[key] : result) as T[typeof key]
  }
  return { merged, conflicts }
}

/** The same, but a conflict is refused. `what` names the record, as in "This task". */
export function mergeOrRefuse<T extends object>(what: string, base: T, edited: T, current: T): T {
  const { merged, conflicts } = mergeEdit(base, edited, current)
  if (conflicts.length === 0) return merged
  throw new InputError(
    `${what} was changed somewhere else in the meantime (${conflicts.join(', ')}), so your change was not saved.`,
  )
}

const CONFLICT = Symbol('conflict')

type Merge = (base: unknown, edited: unknown, current: unknown) => unknown

const mergeValue: Merge = (base, edited, current) => {
  if (sameValue(edited, base)) return current
  return sameValue(current, base) || sameValue(current, edited) ? edited : CONFLICT
}

/** Fields whose items can be changed independently. */
const FIELD_MERGES: Record<string, Merge> = {
  grants(...versions) {
    const [base, edited, current] = versions as [string[], string[], string[]]
    const kept = current.filter((grant) => edited.includes(grant) || !base.includes(grant))
    return [...new Set([...kept, ...edited.filter((grant) => !base.includes(grant))])]
  },
  steps(...versions) {
    const [base, edited, current] = versions as [HarnessStep[], HarnessStep[], HarnessStep[]]
    const names = (steps: HarnessStep[]): string[] => steps.map(({ name }) => name)
    if (![edited, current].every((steps) => sameValue(names(steps), names(base))))
      return mergeValue(...versions)
    const steps = base.map((step, index) => mergeValue(step, edited[index], current[index]))
    return steps.includes(CONFLICT) ? CONFLICT : steps
  },
}
