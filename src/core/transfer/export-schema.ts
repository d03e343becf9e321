// Checks what the app relies on in each row of an export. Other fields pass through untouched.
import { z } from 'zod'
import { harnessProblems } from '../harness/check'
import { malformedTiming } from '../schedule/check'
import { EFFORTS, PROTOCOL_IDS, type Harness, type Timing } from '../schema'
import { InputError } from '../util/errors'
import { promptSizeProblem } from '../util/limits'
import { EXPORT_VERSION, EXPORTED_TABLES, type ExportedRows, type ExportedTable } from './export'

const text = z.string()
const texts = z.array(text)
const number = z.number()
const instant = z.number().min(0).max(8e15)
const object = z.looseObject
const row = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodType =>
  object({ id: text.min(1), ...shape })
const kind = <Shape extends z.ZodRawShape>(name: string, shape: Shape): z.ZodObject =>
  object({ kind: z.literal(name), ...shape })

const usage = { inputTokens: number, outputTokens: number }
const budget = object({ tokens: number.optional(), usd: number.optional() })
const model = object({ providerId: text, model: text }).nullable()
const effort = z.enum(EFFORTS).optional()
const status = z.enum('queued running waiting done quiet failed cancelled skipped'.split(' '))

const ROWS: Record<ExportedTable, z.ZodType> = {
  settings: row({
    defaultModel: model.optional(),
    fallbackModel: model.optional(),
    maxActiveRuns: z.int().min(1).optional(),
    dailyBudget: budget.optional(),
  }),
  providers: row({
    name: text,
    preset: text,
    baseUrl: text,
    protocol: z.enum(PROTOCOL_IDS).optional(),
    models: z.array(row({ effort })),
  }),
  harnesses: row({
    name: text,
    description: text,
    updatedAt: instant,
    steps: z.array(
      z.discriminatedUnion('kind', [
        kind('agent', { name: text, needs: texts.optional(), prompt: text }),
        kind('approval', { name: text, needs: texts.optional(), prompt: text }),
        kind('tool', { name: text, needs: texts.optional(), tool: text, arguments: object({}) }),
      ]),
    ),
  }).superRefine((harness, context) => {
    for (const { message } of harnessProblems(harness as Harness)) context.addIssue(message)
  }),
  tasks: row({
    name: text,
    prompt: text,
    enabled: z.boolean(),
    schedule: z.discriminatedUnion('kind', [
      kind('once', { at: instant }),
      kind('every', { everyMs: number }),
      kind('daily', { time: text }),
      kind('weekly', { time: text, days: z.array(number) }),
      kind('cron', { expression: text }),
      kind('after', { taskId: text }),
    ]),
    timeZone: text,
    anchorAt: instant,
    endsAt: instant.optional(),
    harnessId: text.nullable(),
    delivery: object({ kind: z.enum(['new', 'kept', 'existing']) }),
    model,
    effort,
    deadlineMs: number,
    tools: texts.nullable(),
    grants: texts,
    folders: texts,
    runBudget: budget,
    dailyBudget: budget,
    watch: object({ source: object({ kind: text }) }).nullable(),
    webhook: object({ format: text }).nullable(),
    createdAt: instant,
    updatedAt: instant,
  }).superRefine((value, context) => {
    const task = value as Timing & { prompt: string }
    const problem = malformedTiming(task)[0] ?? promptSizeProblem(task.prompt)
    if (problem) context.addIssue(problem.message)
  }),
  progress: row({ recent: z.array(object({ runId: text, status, at: instant })) }),
  carryover: row({ result: text.optional(), note: text.optional(), watched: text.optional() }),
  sessions: row({
    title: text,
    taskId: text.nullable(),
    grants: texts,
    typedHosts: texts,
    nextPosition: number,
    updatedAt: instant,
  }),
  messages: row({
    sessionId: text,
    position: number,
    role: z.enum(['user', 'assistant']),
    text,
    createdAt: instant,
  }),
  memory: row({ text, createdAt: instant }),
  timers: row({ message: text, dueAt: instant, everyMs: number.min(1_000).nullable() }),
  runs: row({
    taskId: text.nullable(),
    sessionId: text.nullable(),
    title: text,
    status,
    reply: text,
    usage: object(usage),
    flags: texts,
    notes: texts,
    dueAt: instant,
    createdAt: instant,
  }),
  steps: row({ runId: text, key: text, scope: text, type: text, startedAt: instant }),
  spend: row({ day: text, scope: text, ...usage }),
}

const Envelope = z.object({ version: z.int().min(1), tables: z.record(text, z.array(z.unknown())) })

export function readExport(json: string): ExportedRows {
  const content = parseJson(json)
  const { version } = Envelope.pick({ version: true }).safeParse(content).data ?? { version: 0 }
  if (version > EXPORT_VERSION) {
    throw new InputError(`This export is from a newer Zod (format ${version}). Update Zod first.`)
  }
  const { tables } = check(Envelope, content, 'its heading')
  const rows = EXPORTED_TABLES.map((table) => {
    tables[table]?.forEach((value, index) =>
      check(ROWS[table], value, `${table}, row ${index + 1}`),
    )
    return [table, tables[table] ?? []]
  })
  return Object.fromEntries(rows) as ExportedRows
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    throw new InputError('This export is damaged or cut short: it is not valid JSON.')
  }
}

function check<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const { success, data, error } = schema.safeParse(value)
  if (success) return data
  const [{ path = [], message = '' } = {}] = error.issues
  const field = path.length > 0 ? ` (${path.join('.')})` : ''
  throw new InputError(`This export is damaged in ${place}${field}: ${message}`)
}
