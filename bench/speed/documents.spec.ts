import { mkdirSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from '../../tests/e2e/support/fixtures'
import { makePdf } from '../../tests/support/documents'
import { report } from '../figures'
import { startDaemon } from '../processes'

const PAGES = 3_000

test('a 1 s task while a PDF of 3,000 pages is read', async ({ profile, provider }, info) => {
  const folder = info.outputPath('files')
  mkdirSync(folder, { recursive: true })
  writeFileSync(`${folder}/long.pdf`, makePdf(PAGES))
  await profile.zod('folder', 'add', folder)
  const toolCalls = [{ name: 'read_file', arguments: { path: 'long.pdf' } }]
  provider.answer(({ prompt, toolResults: [text] }) =>
    prompt.startsWith('Beat') ? 'Beat.' : (text?.slice(0, 50) ?? { toolCalls }),
  )
  const daemon = await startDaemon(profile.env)
  const reader = await profile.addTask({
    prompt: 'Read.',
    schedule: { kind: 'every', everyMs: 3_600_000 },
  })
  const beat = await profile.addTask({
    prompt: 'Beat.',
    schedule: { kind: 'every', everyMs: 1_000 },
  })
  await sleep(4_000)
  const from = Date.now()
  const read = await profile.run(reader.id)
  const to = Date.now()
  await sleep(2_000)
  await daemon.stop()
  expect(read.reply).toContain('text on page 1.')

  // From each due time to the first request after it, so that a skipped time counts as very late.
  const beats = provider.requests.filter(({ prompt }) => prompt.startsWith('Beat'))
  let worstMs = 0
  for (let dueAt = beat.anchorAt; dueAt <= to; dueAt += 1_000) {
    const answeredAt = beats.find(({ receivedAt }) => receivedAt >= dueAt)?.receivedAt ?? Infinity
    if (dueAt >= from) worstMs = Math.max(worstMs, answeredAt - dueAt)
  }
  report(
    `1 s task, worst lateness while a 3,000-page PDF is read in ${((to - from) / 1000).toFixed(1)} s`,
    worstMs,
    250,
    'ms',
  )
})
