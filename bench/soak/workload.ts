import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { saveHarness } from '@core/harness/save'
import { decide, retryRun } from '@core/actions/runs'
import { updateSettings } from '@core/store/settings'
import { expect } from '@playwright/test'
import type { Profile } from '../../tests/e2e/support/profile'
import { deliver, openHooks } from '../../tests/events/support'
import type { Answer, ProviderRequest } from '../../tests/support/provider'
import { addTasks, seeded } from '../seed'

const FILE_SERVER = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')

const isHooked = (job: number) => job % 4 === 3

export type Workload = Awaited<ReturnType<typeof setUpWorkload>>

/**
 * Jobs that are all due at once. Each reads a folder through MCP and appends one line to a file;
 * every third does so in the middle of a harness. Every fourth is started by a webhook instead,
 * which is sent twice, and again until it is accepted.
 */
export async function setUpWorkload(profile: Profile, jobs: number, seed: number) {
  const folder = `${profile.home}-files`
  const file = join(folder, 'actions.txt')
  mkdirSync(folder)
  const config = join(folder, 'mcp.json')
  writeFileSync(
    config,
    JSON.stringify({
      mcpServers: { files: { command: process.execPath, args: [FILE_SERVER, folder] } },
    }),
  )
  await profile.zod('mcp', 'import', config, '--yes', '--trust-marks')
  await profile.zod('task', 'add', '--name=first', '--prompt=x', '--every=1h', '--folder', folder)
  await profile.zod('task', 'delete', 'first')
  await updateSettings(profile.store, { notifications: false })

  const step = (name: string, n: number) => ({
    kind: 'agent' as const,
    name,
    prompt: `{{input}} stage ${n}`,
  })
  const harness = await saveHarness(profile, {
    name: 'three',
    description: '',
    steps: [step('plan', 0), step('act', 1), step('sum', 3)],
  })
  const hookOf = await openHooks(profile)
  const hooks = new Map<number, Awaited<ReturnType<typeof hookOf>>>()
  for (let n = 0; n < jobs; n++) if (isHooked(n)) hooks.set(n, await hookOf(`job-${n}`))
  const at = Date.now() + 10_000
  await addTasks(
    profile,
    Array.from({ length: jobs }, (_, n) => ({
      id: `job-${n}`,
      name: `job-${n}`,
      ...(n % 3 === 0
        ? { prompt: `job-${n}`, harnessId: harness.id }
        : { prompt: `job-${n} stage 1` }),
      schedule: isHooked(n) ? { kind: 'webhook' as const } : { kind: 'once' as const, at },
      grants: ['write_file'],
    })),
  )

  const random = seeded(seed)
  const furthest = new Map<string, number>()
  const tally = { calls: 0, faults: 0, repeatedSteps: 0, questions: 0, retried: 0, webhooks: 0 }
  const written = () =>
    existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : []

  async function answer({ prompt, toolResults }: ProviderRequest): Promise<Answer | string> {
    const [, job = '', given] = /(job-\d+) stage (\d)/.exec(prompt)!
    const stage = Number(given) + Math.sign(toolResults.length)
    // A later stage was asked for, so this one's answer had been journaled.
    if (stage < (furthest.get(job) ?? 0)) tally.repeatedSteps++
    furthest.set(job, Math.max(stage, furthest.get(job) ?? 0))
    tally.calls++
    await sleep(random() * 100)

    const fate = random() * 30
    if (fate < 3) tally.faults++
    if (fate < 1) return { status: 503 }
    if (fate < 2) return { text: 'Half an', cut: true }
    if (fate < 3) return { text: silence(), cut: true }
    if (stage !== 1) return `${job} is done.`
    return {
      toolCalls: [
        { name: 'files__list_directory', arguments: { path: folder } },
        { name: 'write_file', arguments: { path: file, content: `${job}\n`, append: true } },
      ],
    }
  }

  /** Keeps pace with the other jobs, so that kills meet webhooks on their way in. */
  async function sendWebhooks() {
    for (const [n, hook] of hooks) {
      while (furthest.size < n / 2) await sleep(50)
      await deliver(hook, n, 'Go.')
      await sleep(random() * 100)
      await deliver(hook, n, 'Go.')
      tally.webhooks++
    }
  }
  const sending = sendWebhooks()

  /** Does what a user would: looks whether a cut-off write happened, and retries what failed. */
  async function attend() {
    for (const run of await profile.rows('runs', { index: 'open', prefix: ['waiting'] })) {
      expect(run.waiting!.asks).toMatchObject([{ kind: 'unknown' }])
      await decide(profile, run.id, written().includes(run.title) ? 'done' : 'once')
      tally.questions++
    }
    for (const run of await profile.rows('runs', { index: 'failed' })) {
      await retryRun(profile, run.id)
      tally.retried++
    }
  }

  async function audit() {
    await sending
    const runs = await profile.rows('runs')
    const done = new Set(
      runs
        .filter(({ status, flags }) => status === 'done' && flags.length === 0)
        .map(({ title }) => title),
    )
    const replies = (await profile.rows('messages')).filter(({ role }) => role === 'assistant')
    const delivered = new Set(replies.map(({ text }) => text))
    const lines = written()
    return {
      lostRuns: jobs - done.size,
      extraRuns: runs.length - jobs,
      repeatedSteps: tally.repeatedSteps,
      repeatedActions: lines.length - new Set(lines).size,
      missingActions: jobs - new Set(lines).size,
      undeliveredReplies: [...done].filter((job) => !delivered.has(`${job} is done.`)).length,
      extraReplies: replies.length - jobs,
    }
  }

  return { folder, tally, answer, attend, audit, begun: () => furthest.size }
}

async function* silence() {
  yield 'Thinking'
  await sleep(3_000)
}
