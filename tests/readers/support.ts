import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { allowFolder, readAttachment } from '@core/api/calls'
import { tempFolder } from '../support/folder'
import { startHost, startSite } from '../tools/support'

type Bytes = string | Buffer

export const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url))

/** A real host, and the three ways to give it a file. Without bytes, each takes the sample. */
export async function startReading() {
  const host = await startHost()
  const folder = tempFolder()
  await allowFolder(host.fetch, folder)
  let served = { body: '' as Bytes, type: '', status: 200 }
  const site = await startSite((_, response) =>
    response.writeHead(served.status, { 'content-type': served.type }).end(served.body),
  )
  async function resultOf(name: string, input: object) {
    const outcome = await host.call(name, input, { grants: [site.grant] })
    if (!('result' in outcome)) throw new Error(`No result: ${JSON.stringify(outcome)}`)
    return outcome.result
  }
  return {
    watch(path: string, bytes: Bytes) {
      writeFileSync(join(folder, path), bytes)
      return host.observe({ kind: 'path', path })
    },
    attach: (name: string, bytes: Bytes = sample(name)) =>
      readAttachment(host.fetch, new File([new Uint8Array(Buffer.from(bytes))], name)),
    read(path: string, bytes: Bytes = sample(path), input = {}) {
      writeFileSync(join(folder, path), bytes)
      return resultOf('read_file', { path, ...input })
    },
    fetch(
      name: string,
      body: Bytes = sample(name),
      { type = '', status = 200, ...input }: Record<string, unknown> = {},
    ) {
      served = { body, type: `${type}`, status: Number(status) }
      return resultOf('fetch_url', { url: `${site.url}/${name}`, ...input })
    },
  }
}

export const lines = (...all: string[]) => all.join('\n')
export const paragraphs = (...all: string[]) => all.join('\n\n')
