import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sendChat } from '@core/actions/chat'
import { allowFolder } from '@core/api/calls'
import { changeTaskGrants } from '@core/policy/grants'
import { read } from '@core/store/transact'
import { newDraft } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { systemClock } from '@core/util/clock'
import { tempFolder } from '../support/folder'
import { EVERYTHING, node } from './servers'
import { startHost } from './support'

test('a page gets a new folder only after a yes from outside it, and writes only with a grant', async () => {
  const asked: string[] = []
  let answer = false
  const { pageFetch, say } = await startHost({
    confirm: async (_, detail) => (asked.push(detail), answer),
  })
  const folder = tempFolder()
  const write = (grants: string[]) =>
    say('write_file', { path: join(folder, 'a.txt'), content: 'x' }, { grants })

  await expect(allowFolder(pageFetch, folder)).rejects.toThrow('zod folder add')
  expect(await write(['write_file'])).toContain('No folder is allowed')
  answer = true
  await allowFolder(pageFetch, folder)
  expect(await write([])).toContain('needs a grant')
  expect(existsSync(join(folder, 'a.txt'))).toBe(false)
  expect(await write(['write_file'])).toContain('Wrote')

  mkdirSync(join(folder, 'inner'))
  await allowFolder(pageFetch, join(folder, 'inner'))
  expect(asked).toEqual([expect.stringContaining(folder), expect.stringContaining(folder)])
})

test('grants and read-only marks go with their server, but outlast a new key', async () => {
  const { store, addServers, post } = await startHost()
  const ctx = { store, clock: systemClock }
  const grants = ['files/echo', 'files-two/echo', 'write_file']
  const task = await saveTask(
    ctx,
    newDraft({ prompt: 'Go', schedule: { kind: 'daily', time: '09:00' }, grants }),
  )
  const { sessionId } = await sendChat(ctx, { text: 'Hello', grants })
  const held = async () => [
    (await read(store, 'tasks', task.id))!.grants,
    (await read(store, 'sessions', sessionId!))!.grants,
  ]
  const rest = grants.slice(1)

  await addServers({ files: node(EVERYTHING) })
  await post('mcp/tool', { name: 'files', tool: 'echo', readOnly: true })
  await addServers({ files: { ...node(EVERYTHING), env: { API_KEY: 'rotated' } } })
  expect(await held()).toEqual([grants, grants])

  const replaced = await addServers({ files: node(EVERYTHING, 'stdio') })
  expect(replaced.notes).toEqual([expect.stringContaining('taken back')])
  expect(replaced.servers[0]!.tools.find(({ name }) => name === 'echo')!.readOnly).toBe(false)
  expect(await held()).toEqual([rest, rest])

  await changeTaskGrants(ctx, task.id, { add: ['files/echo'] })
  await post('mcp/remove', { name: 'files' })
  expect(await held()).toEqual([rest, rest])
})
