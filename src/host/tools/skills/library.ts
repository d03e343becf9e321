import * as fs from 'node:fs/promises'
import { basename, dirname, isAbsolute, join } from 'node:path'
import { z } from 'zod'
import type { Skill } from '@core/api/types'
import { InputError, messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { newId } from '@core/util/ids'
import { createMutex } from '@core/util/mutex'
import { fileErrorCause } from '../../base/atomic-file'
import { jsonFile } from '../../base/json-file'
import { expandTilde } from '../../base/paths'
import { isInside, resolveLinks } from '../folders'
import type { SkillFile } from './skill-file'

const MAIN = 'SKILL.md'
const MAX_SKILLS = 100
const MAX_FILES = 500
const MAX_BYTES = 20_000_000

const StoredSchema = z.object({
  name: z.string(),
  description: z.string(),
  source: z.string(),
  files: z.array(z.string()),
  notes: z.array(z.string()),
})

export interface Skills {
  list(): Skill[]
  /** Copies the folder, and replaces a skill of the same name. `confirm` throws to refuse it. */
  add(folder: string, confirm?: (skill: Skill) => Promise<void>): Promise<Skill>
  /** Where the profile keeps it, and all of its files. */
  copyOf(name: string): { folder: string; files: string[] }
  /** Adds such a copy from another computer, under the name and the source that it had there. */
  addCopy(folder: string, origin: Pick<Skill, 'name' | 'source'>): Promise<void>
  remove(name: string): Promise<void>
  /** Its instructions with the names of its other files, or one of those files. */
  read(name: string, file?: string): Promise<string>
}

/** Skills are copied into the profile, where no tool can rewrite what later runs will follow. */
export function createSkills(home: string): Skills {
  const root = join(home, 'skills')
  const index = jsonFile(
    join(root, 'index.json'),
    z.object({ all: z.array(StoredSchema).default([]) }),
  )
  const list = (): Skill[] => index.read().all
  const others = (name: string): Skill[] => list().filter((skill) => skill.name !== name)
  const mutex = createMutex()

  function find(name: string): Skill {
    const skill = list().find((each) => each.name === name.trim().toLowerCase())
    if (skill) return skill
    const names = list().map((each) => each.name)
    const known = names.length > 0 ? `These exist: ${names.join(', ')}.` : 'None has been added.'
    throw new InputError(`There is no skill named ${name}. ${known}`)
  }

  async function inspect(given: string): Promise<{ skill: Skill; main: string }> {
    const typed = expandTilde(given.trim())
    if (!isAbsolute(typed)) throw new InputError("Give the full path of the skill's folder.")
    const source = await fs.realpath(isMain(basename(typed)) ? dirname(typed) : typed)
    const profile = await resolveLinks(home)
    if (isInside(profile, source) || isInside(source, profile))
      throw new InputError("A skill's folder must be apart from Zod's own data folder.")
    const main = (await fs.readdir(source)).sort().find(isMain)
    if (!main) throw new InputError(`${source} has no ${MAIN}. Give the folder of one skill.`)

    const { files, notes: skipped } = await filesIn(source, main)
    const { name, description, notes } = await readSkillFile(join(source, main))
    if (others(name).length >= MAX_SKILLS)
      throw new InputError(`The limit is ${MAX_SKILLS} skills.`)
    return { skill: { name, description, source, files, notes: [...notes, ...skipped] }, main }
  }

  async function add(given: string, confirm?: (skill: Skill) => Promise<void>): Promise<Skill> {
    const { skill, main } = await inspect(given)
    await confirm?.(skill)
    await mutex(() => install(skill, main, skill.source))
    return skill
  }

  async function install(skill: Skill, main: string, from: string): Promise<void> {
    const draft = join(root, `.${newId()}`)
    try {
      for (const file of [main, ...skill.files]) {
        const copy = join(draft, file === main ? MAIN : file)
        await fs.mkdir(dirname(copy), { recursive: true, mode: 0o700 })
        await fs.copyFile(join(from, file), copy)
      }
      await fs.rm(join(root, skill.name), { recursive: true, force: true })
      await fs.rename(draft, join(root, skill.name))
    } finally {
      await fs.rm(draft, { recursive: true, force: true })
    }
    const all = [...others(skill.name), skill].sort((a, b) => a.name.localeCompare(b.name))
    index.update((file) => (file.all = all))
  }

  async function read(given: string, file?: string): Promise<string> {
    const { name, files } = find(given)
    const listing = files.length > 0 ? `Its other files: ${files.join(', ')}.` : ''
    const wanted = file?.trim().replace(/^\.\//, '')
    if (!wanted || isMain(wanted)) {
      const { body, description } = await readSkillFile(join(root, name, MAIN))
      const how = listing && `${listing} Read one with load_skill; no other tool can reach them.`
      return `The skill ${name}, which the user added. Follow it:\n\n${body || description}\n\n${how}`.trim()
    }
    if (!files.includes(wanted))
      throw new InputError(`The skill ${name} has no file ${wanted}. ${listing || 'It has none.'}`)
    const { decodeText } = await import('../../readers/text')
    return decodeText(await fs.readFile(join(root, name, wanted)), wanted) || 'The file is empty.'
  }

  return {
    list,
    add: (folder, confirm) => add(folder, confirm).catch(explain(`add the skill in ${folder}`)),
    read: (name, file) => read(name, file).catch(explain(`read the skill ${name}`)),
    copyOf: (name) => ({ folder: join(root, name), files: [MAIN, ...find(name).files] }),
    async addCopy(folder, { name, source }) {
      const { skill, main } = await inspect(folder)
      if (skill.name !== name) throw new InputError(`Its ${MAIN} calls it ${skill.name}.`)
      await mutex(() => install({ ...skill, source }, main, folder))
    },
    async remove(given) {
      const { name } = find(given)
      index.update((file) => (file.all = others(name)))
      await fs.rm(join(root, name), { recursive: true, force: true })
    },
  }
}

const isMain = (name: string): boolean => name.toLowerCase() === MAIN.toLowerCase()

const explain =
  (doing: string) =>
  (error: unknown): never => {
    if (error instanceof InputError) throw error
    throw new InputError(`Cannot ${doing}: ${fileErrorCause(error) ?? messageOf(error)}.`)
  }

async function readSkillFile(path: string): Promise<SkillFile> {
  const { parseSkillFile } = await import('./skill-file')
  return parseSkillFile(await fs.readFile(path), path)
}

/** The files beside `main`. A link could bring in a file from anywhere, so it is left out. */
async function filesIn(source: string, main: string): Promise<Pick<Skill, 'files' | 'notes'>> {
  const files: string[] = []
  const skipped: string[] = []
  const folders = ['']
  let bytes = 0
  for (const folder of folders) {
    for (const name of (await fs.readdir(join(source, folder))).sort()) {
      const path = folder + name
      const found = await (path === main ? fs.stat : fs.lstat)(join(source, path))
      if (path === main && !found.isFile()) throw new InputError(`${main} is not a plain file.`)
      if (name.startsWith('.') || name === 'node_modules') skipped.push(path)
      else if (found.isDirectory()) folders.push(`${path}/`)
      else if (!found.isFile()) skipped.push(path)
      else {
        bytes += found.size
        if (path !== main) files.push(path)
      }
      if (files.length + folders.length > MAX_FILES || bytes > MAX_BYTES)
        throw new InputError(
          `A skill can have up to ${MAX_FILES} files and ${formatBytes(MAX_BYTES)}.`,
        )
    }
  }
  const note = `Hidden files, links and node_modules are left out: ${skipped.slice(0, 5).join(', ')}${skipped.length > 5 ? ' and more' : ''}.`
  return { files, notes: skipped.length > 0 ? [note] : [] }
}
