import * as z from 'zod/mini'

/** What a file tool did to a file. Paths are real and in full. */
export const FileChangeSchema = z.object({
  kind: z.enum(['created', 'changed', 'moved']),
  path: z.string(),
  /** Where it was before a move. */
  from: z.optional(z.string()),
})
export type FileChange = z.infer<typeof FileChangeSchema>

/** A change as the host's Undo knows it. */
export interface UndoState extends FileChange {
  undone?: boolean
  /** Why it is not restored, in words that follow its path. */
  problem?: string
}

/** The earlier change that `next` is part of: a file that is written twice counts as one change. */
export function changeContinuedBy<T extends FileChange>(
  earlier: T[],
  next: FileChange,
): T | undefined {
  const last = earlier.findLast(({ path, from }) => path === next.path || from === next.path)
  return next.kind !== 'moved' && last?.kind !== 'moved' ? last : undefined
}
