import { expect, test } from 'vitest'
import { openShell } from './shell'

test('a bad run is looked into, a fix is tried on past runs, saved and taken back', async (context) => {
  let [url, visits] = ['', 0]
  const { json, zod, site } = await openShell(context, ({ prompt, toolResults }) => {
    if (toolResults.length === 0) return { toolCalls: [{ name: 'fetch_url', arguments: { url } }] }
    return prompt.includes('number')
      ? `The price is ${/\d+ euros/.exec(toolResults[0]!)}.`
      : 'It moved.'
  })
  url = await site((_, response) => response.end(`${++visits}0 euros`))
  const [old, fixed] = [`Read ${url}`, `Read ${url} and give the number`]
  await json(
    'task',
    'add',
    '--name',
    'price',
    '--prompt',
    old,
    '--daily',
    '09:00',
    '--check-contains',
    'euros',
  )
  const [first, second] = [await json('task', 'run', 'price'), await json('task', 'run', 'price')]
  expect(first).toMatchObject({ status: 'done', flags: ['check-failed'], version: 1 })

  expect(await json('request', first.id)).toMatchObject({ call: 2, calls: 2, exact: true })
  expect((await zod('request', first.id, '2')).stdout).toMatch(
    /── Result of fetch_url\n[^]*10 euros/,
  )
  expect(await zod('request', first.id, '3')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Give 1 to 2'),
  })

  expect(await json('replay', first.id, '--estimate')).toEqual({
    estimate: { inputTokens: 20, outputTokens: 10 },
  })
  expect(await json('replay', first.id, '--prompt', fixed)).toMatchObject({
    ...{ replayOf: first.id, rehearsal: true, reply: 'The price is 10 euros.', flags: [] },
    toolCalls: [{ source: 'recorded' }],
  })

  await json('example', 'add', first.id)
  expect(await json('task', 'compare', 'price', '--last', '1', '--prompt', fixed)).toMatchObject({
    old: { runs: 2, passed: 0, monthlyTokens: 30 * 30 },
    new: { runs: 2, passed: 2 },
    runs: [
      { old: { id: second.id }, new: { reply: 'The price is 20 euros.' } },
      { old: { id: first.id, example: true }, new: { reply: 'The price is 10 euros.' } },
    ],
  })
  expect(visits).toBe(2)

  await json('task', 'edit', 'price', '--prompt', fixed)
  expect(await json('replay', second.id, '--current')).toMatchObject({ version: 2, flags: [] })
  expect(await json('task', 'revert', 'price', '1')).toMatchObject({ version: 3, restores: 1 })
  expect(await json('task', 'history', 'price')).toMatchObject([
    { version: 3, current: true, author: 'user', changed: ['prompt'] },
    { version: 2, current: false, diff: `-prompt: ${old}\n+prompt: ${fixed}` },
    { version: 1 },
  ])
  expect(await json('runs', '--since', '1h')).toHaveLength(6)
  const later = await json('runs', '--since', second.dueAt)
  expect(later.at(-1).id).toBe(second.id)
})
