import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { CATALOG } from '@host/on-device/catalog'
import { listen } from './site'

interface Faults {
  /** Sends the file up to this offset, and then drops the connection or goes silent. */
  stop?: { at: number; how: 'cut' | 'stall' }
  corrupt?: boolean
  ignoreRange?: boolean
  claimedBytes?: number
}

/** Hugging Face on loopback. It serves `file` as every listed model, behind a redirect. */
export async function startHub(file: string) {
  const content = readFileSync(file)
  const sha256 = createHash('sha256').update(content).digest('hex')
  const faults: Faults = {}
  const requests: string[] = []
  /** The offset that each download asked for. */
  const offsets: number[] = []

  const { origin, close } = await listen(({ url = '', headers }, response) => {
    requests.push(url)
    const listed = CATALOG.find(({ repo }) => url === `/api/models/${repo}/tree/main`)
    if (listed) {
      const lfs = { oid: sha256, size: faults.claimedBytes ?? content.length }
      return response.end(JSON.stringify([{ path: 'README.md' }, { path: listed.file, lfs }]))
    }
    if (CATALOG.some(({ repo, file }) => url === `/${repo}/resolve/main/${file}`)) {
      return response.writeHead(302, { location: '/storage' }).end()
    }
    if (url !== '/storage') return response.writeHead(404).end()

    const asked = Number(headers.range?.match(/^bytes=(\d+)-$/)?.[1] ?? 0)
    offsets.push(asked)
    const from = faults.ignoreRange ? 0 : asked
    const { stop, corrupt } = faults
    const body = corrupt ? Buffer.from(content).fill(7, 9_000, 9_001) : content
    response.writeHead(from > 0 ? 206 : 200, { 'content-length': content.length - from })
    if (!stop) return response.end(body.subarray(from))
    response.write(body.subarray(from, stop.at), () => stop.how === 'cut' && response.socket?.end())
  })
  return { env: { HF_ENDPOINT: origin }, content, sha256, faults, requests, offsets, close }
}
