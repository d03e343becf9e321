import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { mkdir, open, rename, rm, statfs } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { MINUTE_MS } from '@core/util/clock'
import { messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import type { HostContext } from '../base/context'
import { hasCode } from '../sqlite/database'
import type { CatalogModel } from './catalog'
import { filesIn, modelFolder, PARTIAL, sizeOf } from './files'

export interface DownloadProgress {
  state: 'downloading' | 'checking'
  receivedBytes: number
  bytes: number
}

interface RemoteFile {
  url: string
  bytes: number
  sha256: string
}

const SILENCE_MS = MINUTE_MS
/** Left free for the profile, which is on the same disk. */
const SPARE_BYTES = 100e6

const listing = z.array(
  z.object({
    path: z.string(),
    lfs: z.object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.number() }).optional(),
  }),
)

/** Downloads what is still missing of a model, checks its SHA-256, and returns the file's path. */
export async function download(
  context: HostContext,
  model: CatalogModel,
  signal: AbortSignal,
  onProgress: (progress: DownloadProgress) => void,
): Promise<string> {
  const remote = await findOnHub(context, model, signal)
  const { bytes, sha256 } = remote
  const folder = modelFolder(context.home, model.name)
  const file = join(folder, model.file)
  // Named by its checksum, so that a file that has changed on the hub is not joined to the old one.
  const part = join(folder, sha256 + PARTIAL)
  await mkdir(folder, { recursive: true })
  // A whole file is checked like any other, and downloaded again only if it fails.
  if ((await sizeOf(file)) === bytes) await rename(file, part)
  for (const name of await filesIn(folder)) {
    if (join(folder, name) !== part) await rm(join(folder, name))
  }

  const kept = (await sizeOf(part)) ?? 0
  if (kept < bytes) {
    const { bavail, bsize } = await statfs(folder)
    const needed = bytes - kept + SPARE_BYTES
    if (bavail * bsize < needed) {
      throw new Error(
        `The disk is too full for ${model.title}: it needs ${formatBytes(needed)}, and ${folder} has ${formatBytes(bavail * bsize)} free. Make room, or pick a smaller model.`,
      )
    }
    const report = (receivedBytes: number): void =>
      onProgress({ state: 'downloading', receivedBytes, bytes })
    report(kept)
    await fetchRest(context, remote, part, signal, report).catch(async (error: unknown) => {
      signal.throwIfAborted()
      const reached = `${formatBytes((await sizeOf(part)) ?? 0)} of ${formatBytes(bytes)}`
      throw new Error(
        hasCode(error, /^(ENOSPC|EDQUOT)$/)
          ? `The disk filled up at ${reached}. Make room and try again: the download resumes there.`
          : `The download was cut off at ${reached} (${causeOf(error)}). Try again: it resumes there.`,
      )
    })
  }

  onProgress({ state: 'checking', receivedBytes: bytes, bytes })
  if ((await sha256Of(part, signal)) !== sha256) {
    await rm(part)
    throw new Error(
      `The file of ${model.title} is damaged: its checksum is wrong, so it was deleted. Try again to download it afresh.`,
    )
  }
  await rename(part, file)
  return file
}

async function findOnHub(
  { env, fetch = globalThis.fetch }: HostContext,
  model: CatalogModel,
  signal: AbortSignal,
): Promise<RemoteFile> {
  const hub = (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '')
  const response = await fetch(`${hub}/api/models/${model.repo}/tree/main`, {
    signal: AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]),
  }).catch((error: unknown) => {
    throw new Error(`Cannot reach ${hub} (${causeOf(error)}). Check the network, and try again.`)
  })
  const files = listing.safeParse(await response.json().catch(() => undefined)).data
  // Publishers have changed the case of a file's name before.
  const found = files?.find(({ path }) => path.toLowerCase() === model.file.toLowerCase())
  if (!found?.lfs) {
    const why = response.ok ? '' : ` (status ${response.status})`
    throw new Error(
      `${hub} does not offer ${model.repo}/${model.file}${why}. Try again later, or pick another model.`,
    )
  }
  const url = `${hub}/${model.repo}/resolve/main/${found.path}`
  return { url, bytes: found.lfs.size, sha256: found.lfs.oid }
}

async function fetchRest(
  { fetch = globalThis.fetch }: HostContext,
  { url, bytes }: RemoteFile,
  part: string,
  signal: AbortSignal,
  report: (receivedBytes: number) => void,
): Promise<void> {
  const hangUp = new AbortController()
  const silence = setTimeout(() => hangUp.abort(new Error('no data for a minute')), SILENCE_MS)
  try {
    const kept = (await sizeOf(part)) ?? 0
    const response = await fetch(url, {
      headers: kept > 0 ? { range: `bytes=${kept}-` } : {},
      signal: AbortSignal.any([signal, hangUp.signal]),
    })
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`)
    // A server that ignores the range sends the whole file again.
    let received = response.status === 206 ? kept : 0
    const handle = await open(part, received > 0 ? 'a' : 'w')
    try {
      for await (const chunk of response.body) {
        signal.throwIfAborted()
        silence.refresh()
        await handle.appendFile(chunk)
        report((received += chunk.length))
        // Too long to be right, which the checksum then reports.
        if (received > bytes) break
      }
    } finally {
      await handle.close()
    }
    if (received < bytes) throw new Error('the connection closed')
  } finally {
    clearTimeout(silence)
    hangUp.abort()
  }
}

async function sha256Of(file: string, signal: AbortSignal): Promise<string> {
  const hash = createHash('sha256')
  for await (const chunk of createReadStream(file, { signal, highWaterMark: 2 ** 20 })) {
    hash.update(chunk as Buffer)
  }
  return hash.digest('hex')
}

/** Node's fetch says only "fetch failed" or "terminated", and keeps the reason as the cause. */
const causeOf = (error: unknown): string =>
  (error instanceof Error && error.cause ? causeOf(error.cause) : '') || messageOf(error)
