import { callHost, type HostFetch } from '../api/client'
import { isOpen, type RunReport } from '../schema'
import type { FileChange, UndoState } from '../schema/file-change'
import { InputError } from '../util/errors'

type Report = Pick<RunReport, 'runId' | 'status' | 'changedFiles'>

/** Restores the files that a run's file tools changed, and says of each what became of it. */
export async function undoRun(hostFetch: HostFetch, report: Report): Promise<UndoState[]> {
  if (isOpen(report.status)) throw new InputError('The run has not ended. Stop it, or wait for it.')
  if (!report.changedFiles) throw new InputError("This run's file tools changed nothing.")
  return withForgotten(report, await callHost(hostFetch, 'POST /api/undo', { runId: report.runId }))
}

export async function readUndoState(hostFetch: HostFetch, report: Report): Promise<UndoState[]> {
  return withForgotten(report, await callHost(hostFetch, 'GET /api/undo', { runId: report.runId }))
}

/** The host forgets old runs, and never knew those of an import. */
function withForgotten({ changedFiles = [] }: Report, known: UndoState[]): UndoState[] {
  const paths = new Set(known.map(({ path }) => path))
  const forgotten = changedFiles.filter(({ path }) => !paths.has(path))
  const problem = 'has no saved copy on this computer'
  return [...known, ...forgotten.map((change) => ({ ...change, undone: false, problem }))]
}

export const describeChange = ({ kind, path, from }: FileChange): string =>
  kind === 'moved'
    ? `Moved ${from} to ${path}`
    : `${kind === 'created' ? 'Created' : 'Changed'} ${path}`
