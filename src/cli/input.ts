import { readFile, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { Option, type Command } from 'commander'
import { InputError, messageOf } from '@core/errors'
import { plainKey } from '@core/transfer/fields'
import type { Key, TaskSpec } from '@core/transfer/keys'
import { parseCount, within } from '@core/transfer/values'

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

/** An option's parser, for a whole number above zero. */
export const countFor =
  (flag: string, most = Infinity) =>
  (text: string): number =>
    within(flag, () => {
      if (parseCount(text) > most) throw new InputError(`the most is ${most}.`)
      return parseCount(text)
    })

export function addKeys(command: Command, groups: Record<string, Record<string, Key>>): Command {
  for (const [group, keys] of Object.entries(groups)) {
    for (const [key, { takes, repeats, help }] of Object.entries(keys)) {
      const flags = takes ? `--${key} <${takes}>` : `--${key}`
      const option = new Option(flags, repeats ? `${help} (repeatable)` : help)
      command.addOption((repeats ? option.argParser(collect) : option).helpGroup(`${group}:`))
    }
  }
  return command
}

/** Commander gives flags in camel case. */
export const specOf = (options: object): TaskSpec =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [plainKey(name), value]))

/** A task outlives the folder that it was written from. */
export function withFullPaths(spec: TaskSpec, from: string): TaskSpec {
  const { folder, 'watch-path': watched } = spec
  return {
    ...spec,
    ...(folder && { folder: folder.map((path) => fullPath(path, from)) }),
    ...(watched && { 'watch-path': fullPath(watched, from) }),
  }
}

export function fullPath(path: string, from: string): string {
  // An unset shell variable must not open the current folder.
  if (!path.trim()) throw new InputError('A path is empty.')
  return resolve(from, path.replace(/^~(?=$|[/\\])/, homedir))
}

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ENOSPC: 'the disk is full',
}

export function fileProblem(doing: string, error: unknown): InputError {
  const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)
  return new InputError(`Cannot ${doing}: ${cause}.`)
}

/** `checkSize` can refuse a file before it is read. */
export async function readBytes(
  path: string,
  checkSize: (bytes: number) => void,
): Promise<Buffer<ArrayBuffer>> {
  const refuse = (error: unknown): never => {
    throw fileProblem(`read ${path}`, error)
  }
  checkSize((await stat(path).catch(refuse)).size)
  return readFile(path).catch(refuse)
}

export async function readText(path: string, checkSize: (bytes: number) => void): Promise<string> {
  const { decodeText } = await import('@host/attachments/text')
  return decodeText(await readBytes(path, checkSize), path)
}
