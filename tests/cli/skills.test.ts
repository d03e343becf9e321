import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openShell } from './shell'

const SKILL =
  '---\nname: report\ndescription: For reports.\nallowed-tools: write_file\n---\nBe brief.'

test('--skill loads a skill from the start, and a task that lacks its skill says so', async (context) => {
  const { zod, json, write, folder, provider, profile } = await openShell(context, () => 'Done.')
  const lastSystem = () => provider.requests.at(-1)!.messages[0]!.content
  mkdirSync(join(folder, 'kit'))
  write('kit/SKILL.md', SKILL)
  write('kit/style.md', 'No jargon.')
  expect((await zod('skill', 'add', 'kit')).stderr).toContain('brings no access of its own')
  expect(await zod('ask', 'Go', '--skill', 'other')).toMatchObject({ status: 2 })
  expect(await json('skill', 'list')).toMatchObject([{ name: 'report' }])

  const { sessionId } = await json('ask', 'Go', '--skill', 'report')
  await json('ask', 'More', '--session', sessionId)
  expect(lastSystem()).toContain('Be brief.')

  const file = write(
    't.yaml',
    'tasks: [{name: job, prompt: Go, daily: 9, skill: report, tools: none}]',
  )
  const preview = await zod('import', file, '--yes')
  expect(preview.stdout + preview.stderr).toContain('"job" starts with the skill report')
  expect(await profile.rows('tasks')).toMatchObject([{ skills: ['report'], grants: [] }])
  await json('task', 'run', 'job')
  expect(lastSystem()).toContain('Be brief.')
  expect(provider.requests.at(-1)!.toolNames).toContain('load_skill')

  expect((await zod('skill', 'remove', 'report')).stderr).toContain('will fail: "job"')
  const missing = expect.stringContaining('The skill "report" is not on this computer')
  expect(await zod('task', 'show', 'job')).toMatchObject({ stderr: missing })
  expect(await json('task', 'run', 'job')).toMatchObject({ status: 'failed', error: missing })
  expect(provider.requests).toHaveLength(3)
})
