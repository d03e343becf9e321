import * as z from 'zod/mini'
import { ChannelSchema, OutgoingSchema, ReceiptSchema, SendQueueSchema } from './channel'
import { id } from './common'
import { RunEventSchema } from './event'
import { HarnessSchema } from './harness'
import { CarryoverSchema, ProgressSchema } from './progress'
import { ProviderSchema, SpendSchema } from './provider'
import { LeaseSchema, NoticeSchema, RunSchema } from './run'
import { MessageSchema, SessionSchema } from './session'
import { StoredSettingsSchema } from './settings'
import { StepSchema } from './step'
import { TaskSchema } from './task'
import { MemorySchema, TimerSchema } from './tool'
import { VersionSchema } from './version'

/** The record that each table stores. */
export const RECORDS = {
  settings: StoredSettingsSchema,
  providers: ProviderSchema,
  tasks: TaskSchema,
  progress: ProgressSchema,
  carryover: CarryoverSchema,
  harnesses: HarnessSchema,
  versions: VersionSchema,
  sessions: SessionSchema,
  messages: MessageSchema,
  memory: MemorySchema,
  timers: TimerSchema,
  runs: RunSchema,
  events: RunEventSchema,
  steps: StepSchema,
  spend: SpendSchema,
  notices: NoticeSchema,
  channels: ChannelSchema,
  queues: SendQueueSchema,
  outgoing: OutgoingSchema,
  receipts: ReceiptSchema,
  counters: z.object({ id, count: z.number() }),
  leases: LeaseSchema,
}

export type Table = keyof typeof RECORDS
export type Tables = { [T in Table]: z.infer<(typeof RECORDS)[T]> }
