// Where a mailbox stood when its task was saved, which may be long before anything listens.
import { join } from 'node:path'
import { z } from 'zod'
import { MINUTE_MS } from '@core/util/clock'
import { jsonFile, type JsonFile } from '../base/json-file'

const MAX_MARKS = 100

const Mark = z.object({
  taskId: z.string(),
  at: z.number(),
  uidValidity: z.string(),
  uidNext: z.number(),
})
export type StartMark = z.infer<typeof Mark>

const fileIn = (home: string): JsonFile<{ marks: StartMark[] }> =>
  jsonFile(join(home, 'mail-start.json'), z.object({ marks: z.array(Mark).default([]) }))

export function saveStartMark(home: string, mark: StartMark): void {
  fileIn(home).update((file) => {
    const others = file.marks.filter(({ taskId }) => taskId !== mark.taskId)
    file.marks = [...others, mark].slice(-MAX_MARKS)
  })
}

/** The mark of the save that switched the task on at `since`, if the server could be asked then. */
export function startMarkOf(home: string, taskId: string, since: number): StartMark | undefined {
  const { marks } = fileIn(home).read()
  return marks.find((mark) => mark.taskId === taskId && Math.abs(since - mark.at) < MINUTE_MS)
}
