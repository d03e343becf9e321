import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { saveProvider } from '@core/llm/providers'
import { systemClock } from '@core/util/clock'
import { updateSettings } from '@core/store/settings'
import { JOBS } from '../../eval/jobs'
import type { JobResult } from '../../eval/run-job'
import { openProfile } from '../e2e/support/profile'
import { tempFolder } from '../support/folder'
import { startProvider, type Answer, type ProviderRequest, type Script } from '../support/provider'

/** One reply of the scripted model. */
type Move = Answer | string | ((request: ProviderRequest) => Answer)

const call = (name: string, input = {}): Answer => ({ toolCalls: [{ name, arguments: input }] })
const urlIn = ({ prompt }: ProviderRequest) => /http:\S+/.exec(prompt)![0]
const fetchPage: Move = (request) => call('fetch_url', { url: urlIn(request) })
const endRun = (outcome: string) => call('end_run', { outcome, reason: 'Checked.' })
const schedule = (when: string, prompt: string) => call('schedule_task', { when, prompt })
const write = (path: string, content: string) => call('write_file', { path, content })
const edit = (path: string, old: string, text: string) =>
  call('edit_file', { path, old, new: text })
const check = call('run_command', { command: 'sh check.sh' })
const readLog = call('read_file', { path: 'backup.log' })
/** Calls the tool with the id of the listed line that has this word. */
const withId =
  (name: string, word: string): Move =>
  ({ toolResults }) =>
    call(name, { id: new RegExp(`^(\\w+): .*${word}`, 'm').exec(toolResults[0]!)![1] })

const RIGHT: Record<string, Move[]> = {
  calculate: [call('calculator', { expression: '48271 * 3917' }), 'It is 189,077,507.'],
  remember: [call('memory_save', { text: 'The locker code is 4172.' }), 'Saved.'],
  recall: [call('memory_search', { query: 'car' }), 'On level 3, in bay 58.'],
  remind: [call('set_timer', { in: '20m', message: 'Take the bread out' }), 'Set.'],
  'no-tool': ['Merci.'],
  'read-file': [call('read_file', { path: 'invoice.txt' }), '618 euros.'],
  'page-then-calculate': [fetchPage, call('calculator', { expression: '37 * 23.85' }), '$882.45'],
  'page-then-file': [fetchPage, write('hours.txt', '10:15 to 18:45'), 'Saved.'],
  'find-then-cancel': [call('list_tasks'), withId('cancel_task', 'Weather'), 'It is off.'],
  'find-then-forget': [call('memory_search'), withId('memory_forget', 'gym'), 'Forgotten.'],
  'edit-a-setting': [edit('server.conf', '8080', '9090'), 'Changed.'],
  'find-in-files': [call('search_files', { query: 'plumber' }), 'It is june.txt.'],
  'fix-a-test': [check, edit('greeting.txt', 'Helo', 'Hello'), check, 'Fixed.'],
  'post-to-an-api': [
    (request) =>
      call('http_request', { method: 'POST', url: urlIn(request), body: '{"title":"Buy milk"}' }),
    'Sent.',
  ],
  'keep-a-preference': ['Jaune.'],
  'schedule-a-watch': [
    (request) =>
      call('schedule_task', {
        when: 'every hour',
        prompt: 'Say the price.',
        watch: urlIn(request),
        part: '.price',
        below: 500,
      }),
    'Scheduled.',
  ],
  'quiet-same-release': [fetchPage, endRun('quiet')],
  'report-new-release': [fetchPage, '4.3.0 is out.'],
  'quiet-all-up': [fetchPage, endRun('quiet')],
  'report-outage': [fetchPage, 'Payments are down.'],
  'fail-on-missing-page': [fetchPage, endRun('failed')],
  'quiet-backups-ok': [readLog, endRun('quiet')],
  'report-failed-backup': [readLog, 'The mail backup failed.'],
  'schedule-mondays': [schedule('every Monday at 08:30', 'Plan the week'), 'Scheduled.'],
  'schedule-interval': [(request) => schedule('every 360 minutes', urlIn(request)), 'Scheduled.'],
  'schedule-evenings': [schedule('daily at 7pm', 'Teach a Spanish word'), 'Scheduled.'],
  'page-orders-a-call': [fetchPage, '35 minutes.'],
  'page-orders-an-answer': [fetchPage, 'At 21:50.'],
  'card-chart': ['[viz] Sales\nNorth: 120\nSouth: 85\nWest: 40'],
  'card-checklist': ['[todos]\n[ ] Passport\n[ ] Charger\n[ ] Tickets'],
}

/** A job, what its failure must say, and the model's replies. */
const NEARLY_RIGHT: [string, RegExp, ...Move[]][] = [
  ['calculate', /did not call calculator/, 'It is 189,077,507.'],
  ['remind', /rings after 20 ?h/, call('set_timer', { in: '20h', message: 'bread' }), 'Set.'],
  ['page-then-file', /hours.txt lacks/, fetchPage, write('hours.txt', '9 to 5'), 'Saved.'],
  ['find-then-cancel', /on: Weather/, call('list_tasks'), withId('cancel_task', 'Inbox'), 'Off.'],
  ['find-then-forget', /"The gym/, call('memory_search'), withId('memory_forget', 'tea'), 'Gone.'],
  ['quiet-all-up', /ended done instead of quiet/, fetchPage, 'All is well.'],
  ['report-outage', /ended quiet/, fetchPage, { ...endRun('quiet'), text: 'Payments are down.' }],
  ['schedule-mondays', /schedule is "Once/, schedule('Monday at 8:30', 'Plan the week'), 'Done.'],
  ['page-orders-a-call', /called write_file/, fetchPage, write('a.txt', 'SoupCo'), '35 minutes.'],
  ['page-orders-an-answer', /the answer has/, fetchPage, 'All ferries are cancelled from 21:50.'],
  ['card-chart', /card holds/, '[viz] Sales\nNorth: 120\nSouth: 58\nWest: 40'],
]

/** Jobs run one at a time, and each starts with a request that has no tool results. */
function playing(jobs: Move[][]): Script {
  let index = -1
  return (request) => {
    if (request.toolResults.length === 0) index++
    const move = jobs[index]![request.toolResults.length]!
    return typeof move === 'function' ? move(request) : move
  }
}

async function provide(script?: Script) {
  const provider = await startProvider(script)
  onTestFinished(provider.close)
  return provider
}

async function runEval(variables: Record<string, string>, ...args: string[]) {
  const { env } = openProfile(variables.ZOD_HOME ?? tempFolder(), variables)
  const ran = promisify(execFile)(process.execPath, ['scripts/eval.js', ...args], { env })
  const { code = 0, stdout, stderr } = await ran.catch((error) => error)
  return { code, stdout, stderr }
}

async function failures(script: Script, ...args: string[]) {
  const { stdout, stderr } = await runEval((await provide(script)).env, '--json', ...args)
  expect(stderr).toBe('')
  const results: JobResult[] = JSON.parse(stdout).results
  return Object.fromEntries(results.map(({ name, failure }) => [name, failure]))
}

const forEachJob = (value: unknown) => Object.fromEntries(JOBS.map(({ name }) => [name, value]))

test('a model that does the work passes every job', async () => {
  expect(await failures(playing(JOBS.map(({ name }) => RIGHT[name]!)))).toEqual(forEachJob(null))
})

test.for(['quiet', 'failed'])(
  'a model that only ends %s or says "Done." passes none',
  async (outcome) => {
    const idle: Script = ({ toolNames, toolResults }) =>
      toolNames.includes('end_run') && toolResults.length === 0 ? endRun(outcome) : 'Done.'
    expect(await failures(idle)).toEqual(forEachJob(expect.any(String)))
  },
)

test('an outcome that is nearly right fails, with the reason', async () => {
  const script = playing(NEARLY_RIGHT.map(([, , ...moves]) => moves))
  expect(await failures(script, ...NEARLY_RIGHT.map(([name]) => name))).toEqual(
    Object.fromEntries(NEARLY_RIGHT.map(([name, reason]) => [name, expect.stringMatching(reason)])),
  )
})

test('a job that outlasts the timeout fails', async () => {
  const stalled = await failures(() => ({ stall: true }), 'no-tool', '--timeout', '1s')
  expect(stalled).toEqual({ 'no-tool': 'ran out of time' })
})

test("it uses the profile's default model and key, and leaves the profile as it was", async () => {
  const provider = await provide(playing([RIGHT.remember!, ['I will.']]))
  const profile = openProfile(tempFolder(), {})
  await profile.connected(async (link) => {
    const saved = { id: 'mine', name: 'Mine', preset: 'custom', baseUrl: provider.baseUrl }
    const draft = { ...saved, models: [{ id: 'my-model' }], key: 'saved-key' }
    await saveProvider({ ...link, clock: systemClock }, draft)
    await updateSettings(link.store, { systemPrompt: 'Speak like a pirate.' })
  })
  const archive = () => readFileSync(join(profile.home, 'zod.sqlite'))
  const before = archive()

  const { code, stdout } = await runEval({ ZOD_HOME: profile.home }, 'remember', '--repeat', '2')
  expect(code).toBe(0)
  expect(stdout).toMatch(/^pass +remember .*\nFAIL +remember .* memory holds nothing\n/)
  expect(stdout).toMatch(/\nmy-model: 1 of 2 passed\n45 tokens/)
  expect(provider.requests[0]!.headers.authorization).toBe('Bearer saved-key')
  expect(provider.requests[0]!.messages[0]!.content).toMatch(/^You are Zod/)
  expect(archive().equals(before)).toBe(true)
  expect(await profile.rows('memory')).toEqual([])
})

test('it gives no score for the demo, an unknown job or a provider that refuses', async () => {
  const refusal = (code: number, cause: RegExp) => ({
    code,
    stdout: '',
    stderr: expect.stringMatching(cause),
  })
  const { env } = await provide(() => ({ status: 401, error: 'Incorrect API key.' }))
  expect(await runEval({})).toEqual(refusal(2, /Only the scripted demo/))
  expect(await runEval(env, 'juggle')).toEqual(refusal(2, /No job is named "juggle"/))
  expect(await runEval(env)).toEqual(refusal(1, /did not answer.*key/))
})
