import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { callHost } from '@core/api/client'
import { parseSkillFile } from '@host/tools/skills/skill-file'
import { tempFolder } from '../support/folder'
import { startHost } from './support'

const SKILL = '---\nname: report\ndescription: Writes the café report.\n---\n# Steps\n\nBe brief.\n'
const NO_ACCESS = { grants: [], folders: [] }
const parse = (content: string | Buffer) => parseSkillFile(Buffer.from(content), 'SKILL.md')

function folderWith(files: Record<string, string>) {
  const folder = tempFolder()
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return folder
}

test('a SKILL.md as people save it gives what a clean one gives', () => {
  const clean = parse(SKILL)
  expect(clean).toEqual({
    name: 'report',
    description: 'Writes the café report.',
    body: '# Steps\n\nBe brief.',
    notes: [],
  })
  for (const content of [
    `\ufeff\n${SKILL.replaceAll('\n', '\r\n')}`,
    SKILL.replaceAll(': ', ':\u00a0'),
    Buffer.from(`\ufeff${SKILL}`, 'utf16le'),
    SKILL.replaceAll('---', '--- ').replace('Writes the ', '>-\n  Writes the\n  '),
    SKILL.replace('name: report', 'name: "report"\nmetadata:\n  version: 1.0').normalize('NFD'),
  ])
    expect(parse(content)).toEqual(clean)
  const description = 'Use when: it is issue #1'
  expect(parse(SKILL.replace(/Writes.*/, description))).toMatchObject({ description })
})

test.each([
  ['# Steps', 'between two lines of ---'],
  [SKILL.replace('report', 'My Report'), '"name" of up to 64 lowercase'],
  [SKILL.replace('report', '../report'), '"name" of up to 64 lowercase'],
  [SKILL.replace(/description.*\n/, ''), 'Give it a "description"'],
  [SKILL.replace('name: report', 'name: a\nname: b'), 'at line 3'],
  [SKILL + 'x'.repeat(80_000), 'Move details to other files'],
])('a faulty SKILL.md is refused with its cause: %#', (content, cause) => {
  expect(() => parse(content)).toThrow(cause)
})

test('the model sees names and descriptions, and loads a skill or a file of it', async () => {
  const { tools, say, post, home } = await startHost()
  const offered = async () => (await tools.list(null, undefined, NO_ACCESS)).tools
  expect((await offered()).map(({ name }) => name)).not.toContain('load_skill')

  const path = folderWith({
    'SKILL.md': SKILL.replace('name:', 'allowed-tools: Bash write_file\nname:'),
    'references/style.md': 'No jargon.',
    '.env': 'KEY=1',
  })
  symlinkSync(join(folderWith({ private: 'x' }), 'private'), join(path, 'link'))
  expect(await post('skills/add', { path })).toMatchObject({
    files: ['references/style.md'],
    notes: [
      expect.stringContaining('allowed-tools is ignored'),
      expect.stringContaining('.env, link'),
    ],
  })
  const { briefing } = await tools.list(null, undefined, NO_ACCESS)
  expect(briefing.join()).toContain('- report: Writes the café report.')
  expect(briefing.join()).not.toContain('Be brief')

  const load = (file?: string) => say('load_skill', { name: 'report', file })
  expect(await load()).toMatch(/Be brief\.\n\nIts other files: references\/style\.md/)
  expect(await load('./references/style.md')).toBe('No jargon.')
  for (const file of ['../index.json', 'link', '.env'])
    expect(await load(file)).toContain('has no file')
  expect(await say('load_skill', { name: 'other' })).toContain('These exist: report')

  const newer = (await tools.list(['edit_file', 'move_file', 'search_files', 'load_skill'])).tools
  const schemas = newer.map(({ name, description, parameters }) => ({
    name,
    description,
    parameters,
  }))
  expect(schemas).toHaveLength(4)
  expect(JSON.stringify(schemas).length).toBeLessThan(1_500)

  writeFileSync(join(path, 'SKILL.md'), 'broken')
  await expect(post('skills/add', { path })).rejects.toThrow('must begin with')
  expect(await load()).toContain('Be brief')
  expect(await post('skills/remove', { name: 'report' })).toEqual([])
  expect(existsSync(join(home, 'skills/report'))).toBe(false)
})

test('a page adds a skill only after a yes from outside it', async () => {
  const { pageFetch, post } = await startHost({ confirm: async () => false })
  const adding = callHost(pageFetch, 'POST /api/skills/add', {
    path: folderWith({ 'SKILL.md': SKILL }),
  })
  await expect(adding).rejects.toThrow('not confirmed')
  expect(await post('skills')).toEqual([])
})
