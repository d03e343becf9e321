/** What a job pool and its processes say to each other. */
export interface JobRequest {
  name: string
  args: unknown[]
}

export type JobReply =
  | { type: 'ready' }
  | { type: 'done'; result: unknown; usedBytes: number }
  | { type: 'failed'; error: JobError; usedBytes: number }

export interface JobError {
  isInput: boolean
  message: string
  stack?: string
  code?: unknown
}

/** V8 writes this to standard error when its heap is full, and so does the watchdog. */
export const OUT_OF_MEMORY = 'heap out of memory'
