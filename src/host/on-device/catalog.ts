import { totalmem } from 'node:os'

export interface CatalogModel {
  name: string
  title: string
  about: string
  license: string
  /** Its repository and file on Hugging Face. */
  repo: string
  file: string
  /** Shown before the user agrees. The hub gives the exact size when the download starts. */
  bytes: number
  /** The weights, with a context of 8,192 tokens. */
  memoryBytes: number
  /** What its makers advise. */
  temperature: number
}

/** Weakest first. Each was trained to write its tool calls as JSON, which the grammar enforces. */
export const CATALOG: CatalogModel[] = [
  {
    name: 'granite-4.0-350m',
    title: 'Granite 4.0 350M',
    about: 'Tiny and quick. Manages one simple tool call, and is often wrong.',
    license: 'Apache 2.0',
    repo: 'ibm-granite/granite-4.0-350m-GGUF',
    file: 'granite-4.0-350m-Q8_0.gguf',
    bytes: 378_138_016,
    memoryBytes: 0.9e9,
    temperature: 0,
  },
  {
    name: 'qwen3-1.7b',
    title: 'Qwen3 1.7B',
    about: 'For a computer with little memory. Thinks before it answers.',
    license: 'Apache 2.0',
    repo: 'ggml-org/Qwen3-1.7B-GGUF',
    file: 'Qwen3-1.7B-Q4_K_M.gguf',
    bytes: 1_282_439_264,
    memoryBytes: 2.5e9,
    temperature: 0.6,
  },
  {
    name: 'qwen3-4b',
    title: 'Qwen3 4B Instruct',
    about: 'Good with tools for its size, and answers without thinking first.',
    license: 'Apache 2.0',
    repo: 'unsloth/Qwen3-4B-Instruct-2507-GGUF',
    file: 'Qwen3-4B-Instruct-2507-Q4_K_M.gguf',
    bytes: 2_497_281_120,
    memoryBytes: 4e9,
    temperature: 0.7,
  },
  {
    name: 'gpt-oss-20b',
    title: 'gpt-oss 20B',
    about: 'The most capable here, for jobs of several steps. Thinks before it answers.',
    license: 'Apache 2.0',
    repo: 'ggml-org/gpt-oss-20b-GGUF',
    file: 'gpt-oss-20b-MXFP4.gguf',
    bytes: 12_109_566_624,
    memoryBytes: 13.5e9,
    temperature: 1,
  },
]

export const catalogModel = (name: string): CatalogModel | undefined =>
  CATALOG.find((model) => model.name === name)

/** The computer's memory, or a container's limit where that is lower. */
export const totalMemory = (): number =>
  Math.min(totalmem(), process.constrainedMemory() || Infinity)

/** A model shares the computer with the user's other programs. */
export const comfortableMemory = (totalBytes: number): number => totalBytes * 0.55

export function recommendedName(totalBytes: number): string | undefined {
  const fitting = CATALOG.findLast((model) => model.memoryBytes <= comfortableMemory(totalBytes))
  return (fitting ?? CATALOG[0])?.name
}
