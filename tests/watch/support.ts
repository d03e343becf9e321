import { readFileSync } from 'node:fs'
import type { WatchSource } from '@core/schema'
import type { TaskDraft } from '@core/tasks/draft'
import { serve } from '../core/serve'
import { every, MINUTE, testWorld, type World } from '../core/world'

export const sample = (name: string) =>
  readFileSync(new URL(`../fixtures/watch/${name}`, import.meta.url), 'utf8')

export async function watching(world: World, source: WatchSource, more: Partial<TaskDraft> = {}) {
  const task = await world.addTask({
    schedule: every(MINUTE),
    watch: { source, stopAfterReport: false },
    ...more,
  })
  /** Makes one check. Gives what the model was told of the source, or null if it was not called. */
  async function check() {
    const asked = world.provider.requests.length
    const run = await world.runNow(task.id)
    if (run.status === 'failed') throw new Error(run.error?.message)
    const prompt = world.provider.requests[asked]?.prompt
    return prompt === undefined ? null : /### File: What [^]*?(?=\n### File|$)/.exec(prompt)![0]
  }
  return { task, check }
}

type Options = Partial<Extract<WatchSource, { kind: 'url' }>>

/** A watch on a site whose `page` the test can change. */
export async function watchingSite(body: string, options: Options = {}, type = 'text/plain') {
  const world = await testWorld()
  const page = { body, type }
  const url = await serve((_, response) =>
    response.writeHead(200, { 'content-type': page.type }).end(page.body),
  )
  return { world, page, url, ...(await watching(world, { kind: 'url', url, ...options })) }
}

export const notice = (number: number, date = 'Mon, 01 Jun 2026') =>
  `<item><title>Notice ${number}</title><link>https://town.example/n/${number}</link><pubDate>${date} 09:00:00 GMT</pubDate></item>`
