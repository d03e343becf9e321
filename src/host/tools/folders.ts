import { lstat, realpath, stat } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { z } from 'zod'
import type { Access } from '@core/api/types'
import { InputError } from '@core/util/errors'
import { jsonFile } from '../base/json-file'
import { expandTilde } from '../base/paths'

export interface Folders {
  list(): string[]
  /** Returns the real path. `confirm` is called for a folder that is new, and throws to refuse it. */
  allow(path: string, confirm?: (realPath: string) => Promise<void>): Promise<string>
  remove(path: string): void
  /** The folders that a run may use. */
  openTo(access: Access): Promise<string[]>
  /** The real path, which need not exist yet, or a refusal. A relative one starts in the first folder. */
  admit(path: string, access: Access): Promise<string>
  /** The same for what is moved: a link is meant itself, not its target. */
  admitEntry(path: string, access: Access): Promise<string>
}

export function createFolders(home: string): Folders {
  const file = jsonFile(
    join(home, 'folders.json'),
    z.object({ allowed: z.array(z.string()).default([]) }),
  )
  const list = (): string[] => file.read().allowed

  async function refuseProfile(path: string): Promise<void> {
    if (isInside(path, await resolveLinks(home)))
      throw new InputError("Zod's own data folder is closed to tools.")
  }

  async function allow(
    given: string,
    confirm?: (realPath: string) => Promise<void>,
  ): Promise<string> {
    const path = expandTilde(given.trim())
    if (!isAbsolute(path)) throw new InputError("Give the folder's full path.")
    const found = await stat(path).catch(() => undefined)
    if (!found?.isDirectory()) throw new InputError(`There is no folder at ${path}.`)
    const real = await realpath(path)
    await refuseProfile(real)
    if (!list().some((folder) => isInside(real, folder))) await confirm?.(real)
    file.update((value) => (value.allowed = [...new Set([...value.allowed, real])]))
    return real
  }

  async function openTo(access: Access): Promise<string[]> {
    if (access.noFolders) return []
    if (access.folders.length === 0) return list()
    const wanted = await Promise.all(
      access.folders.map((path) => realpath(expandTilde(path)).catch(() => '')),
    )
    return wanted.filter((path) => path && list().some((folder) => isInside(path, folder)))
  }

  async function admit(given: string, access: Access): Promise<string> {
    if (access.noFolders)
      throw new InputError(
        "This task may not use folders: that was declined on import. The user can allow it on the task's page.",
      )
    const folders = await openTo(access)
    if (!folders[0])
      throw new InputError(
        'No folder is allowed here. The user can add one under Settings, Tools, or with `zod folder add DIR`.',
      )
    const path = await resolveLinks(resolve(folders[0], expandTilde(given)))
    if (!folders.some((folder) => isInside(path, folder))) {
      throw new InputError(`${given} is outside the allowed folders: ${folders.join(', ')}.`)
    }
    await refuseProfile(path)
    return path
  }

  async function admitEntry(given: string, access: Access): Promise<string> {
    const full = resolve(await admit('', access), expandTilde(given))
    if (list().includes(full) || (await openTo(access)).includes(full))
      throw new InputError(`${full} is an allowed folder itself. Name something inside it.`)
    const path = join(await admit(dirname(full), access), basename(full))
    if (isInside(await resolveLinks(home), path))
      throw new InputError("Zod's own data folder is closed to tools.")
    return path
  }

  function remove(path: string): void {
    file.update((value) => (value.allowed = value.allowed.filter((folder) => folder !== path)))
  }

  return { list, allow, remove, openTo, admit, admitEntry }
}

export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** Resolves the part of the path that exists. */
export async function resolveLinks(path: string): Promise<string> {
  try {
    return await realpath(path)
  } catch (error) {
    if (dirname(path) === path) throw error
    // Writing through a link whose target is missing would create the target, wherever that is.
    const entry = await lstat(path).catch(() => undefined)
    if (entry) throw new InputError(`${path} is a link that leads nowhere.`)
    return join(await resolveLinks(dirname(path)), basename(path))
  }
}
