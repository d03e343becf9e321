import { callHost, type HostFetch } from '../api/client'
import type { Task } from '../schema'
import { InputError } from '../util/errors'

export const skillIsMissing = (name: string): string =>
  `The skill "${name}" is not on this computer. Add it under Settings → Tools, or with: zod skill add DIR`

export async function missingSkills(hostFetch: HostFetch, names: string[] = []): Promise<string[]> {
  if (names.length === 0) return []
  const here = await callHost(hostFetch, 'GET /api/skills')
  return names.filter((name) => !here.some((skill) => skill.name === name))
}

export async function requireSkills(hostFetch: HostFetch, names?: string[]): Promise<void> {
  const [missing] = await missingSkills(hostFetch, names)
  if (missing) throw new InputError(skillIsMissing(missing))
}

/** For an import's preview. A file names its tasks' skills, but does not contain them. */
export async function skillNotes(
  hostFetch: HostFetch,
  tasks: Pick<Task, 'name' | 'skills'>[],
): Promise<string[]> {
  const names = new Set(tasks.flatMap(({ skills = [] }) => skills))
  return [
    ...tasks.flatMap(({ name, skills }) =>
      skills?.length ? `"${name}" starts with the skill ${skills.join(' and ')}.` : [],
    ),
    ...(await missingSkills(hostFetch, [...names])).map(skillIsMissing),
  ]
}
