import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openShell } from './shell'

test('an edit is approved by its diff, listed on the run, and undone', async (context) => {
  const toolCalls = ['a.txt', 'b.txt'].map((path) => ({
    name: 'edit_file',
    arguments: { path, old: 'old', new: 'new' },
  }))
  const { zod, json, write, folder } = await openShell(context, ({ toolResults }) =>
    toolResults.length > 0 ? 'Done.' : { toolCalls },
  )
  const [a, b] = ['a.txt', 'b.txt'].map((name) => join(folder, write(name, 'old\n')))
  const { stderr } = await zod('ask', 'Go', '--folder', '.')
  expect(stderr).toContain(`Edit ${a}?\n@@ -1,1 +1,1 @@\n-old\n+new\n`)
  const id = /zod approve (\S+)`/.exec(stderr)![1]!
  expect(await zod('undo', id)).toMatchObject({ status: 2 })

  expect((await json('approve', id)).changedFiles).toEqual([
    { kind: 'changed', path: a },
    { kind: 'changed', path: b },
  ])
  expect((await zod('run', id)).stdout).toContain(`Changed ${a}`)
  write('b.txt', 'mine')
  expect(await zod('undo', id)).toMatchObject({
    status: 1,
    stdout: `Undone: Changed ${a}\nLeft alone: ${b} was changed by something else since.\n`,
  })
  expect([a, b].map((path) => readFileSync(path!, 'utf8'))).toEqual(['old\n', 'mine'])
})
