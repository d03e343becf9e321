// Each model has a folder under `models/`. It holds the download, or only a note of the user's file.
import { mkdir, open, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { InputError, messageOf } from '@core/util/errors'
import { parseObject } from '@core/util/json'
import { hasCode } from '../sqlite/database'
import { catalogModel } from './catalog'

const RECORD = 'model.json'
export const PARTIAL = '.part'

export const isModelName = (name: string): boolean => /^\w[\w.+-]*$/.test(name)

const modelsFolder = (home: string): string => join(home, 'models')

/** Names come from requests and imports, so one that could leave the folder is refused. */
export function modelFolder(home: string, name: string): string {
  if (!isModelName(name)) throw new InputError(`"${name}" is not the name of a model.`)
  return join(modelsFolder(home), name)
}

function ifAbsent(error: unknown): undefined {
  if (!hasCode(error, /^(ENOENT|ENOTDIR)$/)) throw error
}

export const sizeOf = async (file: string): Promise<number | undefined> =>
  (await stat(file).catch(ifAbsent))?.size

export const filesIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(ifAbsent)) ?? []

export const namesOnDisk = (home: string): Promise<string[]> => filesIn(modelsFolder(home))

/** The path of a model that has passed its checks, whether or not the file is still there. */
export async function recordedFile(home: string, name: string): Promise<string | undefined> {
  const folder = modelFolder(home, name)
  const text = await readFile(join(folder, RECORD), 'utf8').catch(ifAbsent)
  const file = parseObject(text ?? '')?.file
  return typeof file === 'string' ? resolve(folder, file) : undefined
}

export async function recordFile(home: string, name: string, file: string): Promise<void> {
  const folder = modelFolder(home, name)
  const record = join(folder, RECORD)
  await mkdir(folder, { recursive: true })
  // A download is noted by its name alone, so that the profile can be moved.
  const noted = dirname(file) === folder ? basename(file) : file
  await writeFile(`${record}.new`, JSON.stringify({ file: noted }))
  await rename(`${record}.new`, record)
}

function missingMessage(name: string, file: string | undefined): string {
  if (catalogModel(name)) {
    return `${name} is not on this computer. Get it in Settings → Models, or with \`zod model get ${name}\`.`
  }
  const problem = file ? `is no longer at ${file}` : 'is not on this computer'
  return `The file of ${name} ${problem}. Add it again in Settings → Models, or with \`zod model get FILE.gguf\`.`
}

export async function requireModelFile(home: string, name: string): Promise<string> {
  const file = await recordedFile(home, name)
  if (file && (await sizeOf(file)) !== undefined) return file
  throw new InputError(missingMessage(name, file))
}

/** The model's name for a file of the user's. It never takes a listed model's name. */
export function nameOfFile(file: string): string {
  const name = basename(file)
    .replace(/\.gguf$/i, '')
    .replace(/[^\w.+-]+/g, '-')
    .replace(/^\W+|\W+$/g, '')
  return catalogModel(name.toLowerCase()) || !name ? `${name || 'model'}-file` : name
}

export async function requireGguf(file: string): Promise<void> {
  if (!isAbsolute(file))
    throw new InputError("Give the file's full path, or one that starts with ~.")
  const start = Buffer.alloc(4)
  try {
    const handle = await open(file)
    await handle.read(start).finally(() => handle.close())
  } catch (error) {
    if (hasCode(error, /^ENOENT$/)) throw new InputError(`There is no file at ${file}.`)
    throw new InputError(`${file} cannot be read (${messageOf(error)}).`)
  }
  if (start.toString() !== 'GGUF') throw new InputError(`${file} is not a GGUF file.`)
}
