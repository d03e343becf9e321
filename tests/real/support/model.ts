import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { CACHE, findProgram, Unavailable } from '../../support/program'
import { convertToGguf, SOURCE_FILES } from './gguf'

/** Small, Apache-2.0, and trained to call tools. */
export const MODEL_NAME = 'granite-4.0-350m'

const SOURCE = `${process.env.HF_ENDPOINT ?? 'https://huggingface.co'}/ibm-granite/${MODEL_NAME}`
const MODELS = join(CACHE, 'zod-test-models')

/** The path of the test model's GGUF file. The first call downloads 700 MB and converts it. */
export async function realModel() {
  const path = join(MODELS, `${MODEL_NAME}-Q8_0.gguf`)
  if (existsSync(path)) return path

  const quantize = findProgram('llama-quantize')
  await mkdir(MODELS, { recursive: true })
  // Beside the result, so that the rename is atomic.
  const folder = await mkdtemp(join(MODELS, 'unfinished-'))
  try {
    for (const file of SOURCE_FILES) await download(file, folder)
    const [full, quantized] = [join(folder, 'bf16.gguf'), join(folder, 'q8.gguf')]
    await convertToGguf(folder, MODEL_NAME, full)
    await promisify(execFile)(quantize, [full, quantized, 'Q8_0'])
    await rename(quantized, path)
    return path
  } finally {
    await rm(folder, { recursive: true })
  }
}

async function download(file: string, folder: string) {
  const url = `${SOURCE}/resolve/main/${file}`
  try {
    const response = await fetch(url)
    if (!response.ok) throw new Error(`status ${response.status}`)
    await writeFile(join(folder, file), response.body!)
  } catch (error) {
    const { message } = (error as Error).cause ?? error
    throw new Unavailable(`${url} could not be downloaded (${message})`, { cause: error })
  }
}
