import { exportProfile } from '@core/transfer/export'
import type { ImportPlan } from '@core/transfer/plan'
import { InputError } from '@core/util/errors'
import { dayOf } from '@core/util/format'
import { MAX_IMPORT_BYTES } from '@core/util/limits'
import { useServices } from '../state/services'
import { download } from '../ui/download'

export async function planFile(file: File): Promise<ImportPlan> {
  const { checkImportSize, planImport } = await import('@core/transfer/import')
  checkImportSize(file.size)
  return planImport(useServices(), decode(await file.arrayBuffer()))
}

function decode(bytes: ArrayBuffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new InputError('This file is not UTF-8 text. Save it as UTF-8 and try again.')
  }
}

export async function downloadExport(): Promise<void> {
  const { store, clock } = useServices()
  const file = new Blob([await exportProfile(store, clock.now())])
  download(`zod-${dayOf(clock.now())}.json`, file, 'application/json')
  if (file.size > MAX_IMPORT_BYTES) {
    throw new InputError('This export is too large to import again. A backup has no such limit.')
  }
}
