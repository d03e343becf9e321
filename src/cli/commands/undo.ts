import type { Command } from 'commander'
import { describeChange, undoRun } from '@core/actions/undo'
import { action, type Cli, type Result } from '../action'
import { requireRun } from '../output/run'
import { inline } from '../output/text'

export function register(program: Command): void {
  program
    .command('undo')
    .description("restore the files that a run's file tools changed")
    .argument('<run>', 'its id')
    .action(action(undo))
}

async function undo({ store, hostFetch }: Cli, runId: string): Promise<Result> {
  const files = await undoRun(hostFetch, (await requireRun(store, runId)).report)
  const lines = files.map((file) =>
    file.undone ? `Undone: ${describeChange(file)}` : `Left alone: ${file.path} ${file.problem}.`,
  )
  return {
    json: files,
    failed: files.some(({ undone }) => !undone),
    text: () => lines.map(inline).join('\n'),
  }
}
