import type { Command } from 'commander'
import { callHost } from '@core/api/client'
import type { Skill } from '@core/api/types'
import { everyRow } from '@core/store/transact'
import { quoteNames } from '@core/util/text'
import { action, type Cli, type Result } from '../action'
import { fullPath } from '../files'
import { table } from '../output/table'
import { inline, note } from '../output/text'

export function register(program: Command): void {
  const skill = program.command('skill').description('add instructions that the model can load')
  skill
    .command('add')
    .description('copy in a folder that has a SKILL.md, or update it')
    .argument('<dir>')
    .action(action(add))
  skill
    .command('list')
    .description('list the skills')
    .action(action(async ({ hostFetch }) => listed(await callHost(hostFetch, 'GET /api/skills'))))
  skill.command('remove').description('remove a skill').argument('<name>').action(action(remove))
}

async function add({ hostFetch }: Cli, dir: string): Promise<Result> {
  const before = await callHost(hostFetch, 'GET /api/skills')
  const path = fullPath(dir, process.cwd())
  const skill = await callHost(hostFetch, 'POST /api/skills/add', { path })
  for (const each of skill.notes) note(inline(each))
  const verb = before.some(({ name }) => name === skill.name) ? 'Replaced' : 'Added'
  return { json: skill, text: () => inline(`${verb} ${skill.name}: ${skill.description}`) }
}

async function remove({ hostFetch, store }: Cli, name: string): Promise<Result> {
  const rest = await callHost(hostFetch, 'POST /api/skills/remove', { name })
  const users = (await everyRow(store, 'tasks')).filter(({ skills }) => skills?.includes(name))
  if (users.length > 0) note(inline(`These tasks load it, and will fail: ${quoteNames(users)}.`))
  return listed(rest)
}

function listed(skills: Skill[]): Result {
  const rows = skills.map(({ name, description }) => [name, description])
  const none = 'No skills. Add one with `zod skill add DIR`.'
  return { json: skills, text: () => table(['name', 'description'], rows, none) }
}
