import type { Sealed } from '@core/api/move'
import { streamExport } from '@core/transfer/export'
import { blobFile } from '@core/transfer/import-file'
import type { ImportPlan } from '@core/transfer/plan'
import { InputError } from '@core/util/errors'
import { dayOf } from '@core/util/format'
import { useServices } from '../state/services'
import { download } from '../ui/download'

/** `onProgress` and `signal` also apply to the plan's `apply`, which reads the file again. */
export async function planFile(
  file: File,
  signal: AbortSignal,
  onProgress: (fraction: number) => void,
): Promise<ImportPlan> {
  const { planImport } = await import('@core/transfer/import')
  return planImport(useServices(), {
    bytes: file.size,
    async *read() {
      let done = 0
      for await (const chunk of blobFile(file).read()) {
        signal.throwIfAborted()
        yield chunk
        onProgress((done += chunk.length) / file.size)
      }
    },
  })
}

/** Returns the file's name. */
export async function downloadExport(
  onProgress: (bytes: number) => void,
  sealed?: Sealed,
): Promise<string> {
  const { store, clock } = useServices()
  const pieces = streamExport(store, clock.now(), undefined, sealed)
  let bytes = 0
  let failure: unknown
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await pieces.next().catch((error: unknown) => {
        throw (failure = error)
      })
      if (done) return controller.close()
      const chunk = new TextEncoder().encode(value)
      controller.enqueue(chunk)
      onProgress((bytes += chunk.length))
    },
  })
  // The browser keeps a large blob on disk if it comes from a stream, and hides why one failed.
  const file = await new Response(body).blob().catch(() => {
    throw (
      failure ??
      new InputError(
        'There is no room to prepare the export. Free some disk space, or use `zod export FILE`.',
      )
    )
  })
  const name = `zod-${dayOf(clock.now())}.json`
  download(name, file, 'application/json')
  return name
}
