import { useLocalStorage } from '@vueuse/core'
import { defineStore } from 'pinia'
import { shallowReactive } from 'vue'
import { readAttachment } from '@core/api/calls'
import type { Attachment, ModelRef } from '@core/schema'
import { messageOf } from '@core/util/errors'
import { useServices } from '../state/services'
import { unsavedWork } from '../state/unsaved'
import { useToasts } from '../ui/toasts'
import { readDraftFiles, writeDraftFiles } from './draft-files'

/** What goes with a draft's text. It is replaced, never edited. */
interface Extras {
  attachments: Attachment[]
  /** The names of files that are still being read. */
  reading: string[]
  problems: string[]
  harnessId?: string
  /** For a session that does not exist yet. */
  model: ModelRef | null
}

export const NEW_SESSION = 'new'
const NO_EXTRAS: Extras = { attachments: [], reading: [], problems: [], model: null }

const kept = unsavedWork<Pick<Extras, 'harnessId' | 'model'> & { hasFiles: boolean }>('message')

/** Unsent messages, by session id. */
export const useDrafts = defineStore('drafts', () => {
  const { hostFetch } = useServices()
  const texts = useLocalStorage<Record<string, string>>('zod-drafts', {})
  const extras = shallowReactive(new Map<string, Extras>())

  const textOf = (key: string): string => texts.value[key] ?? ''
  const extrasOf = (key: string): Extras => extras.get(key) ?? NO_EXTRAS

  function setText(key: string, text: string): void {
    if (text) texts.value[key] = text
    else Reflect.deleteProperty(texts.value, key)
  }

  function change(key: string, changed: Partial<Extras>): void {
    const before = extrasOf(key)
    const { attachments, harnessId, model } = { ...before, ...changed }
    extras.set(key, { ...before, ...changed })
    const hasFiles = attachments.length > 0
    if (hasFiles || harnessId || model) kept.set(key, { harnessId, model, hasFiles })
    else kept.delete(key)
    if (changed.attachments && (hasFiles || before.attachments.length > 0))
      writeDraftFiles(key, attachments).catch(useToasts().fail)
  }

  async function restoreFiles(key: string): Promise<void> {
    const files = await readDraftFiles(key)
    extras.set(key, { ...extrasOf(key), attachments: [...files, ...extrasOf(key).attachments] })
  }

  for (const [key, { hasFiles, ...chosen }] of kept.entries()) {
    extras.set(key, { ...NO_EXTRAS, ...chosen })
    if (hasFiles) restoreFiles(key).catch(useToasts().fail)
  }

  /** One at a time, so that files keep the order they were given in. */
  async function attach(key: string, files: File[]): Promise<void> {
    change(key, {
      problems: [],
      reading: [...extrasOf(key).reading, ...files.map(({ name }) => name)],
    })
    for (const file of files) {
      try {
        const attachment = await readAttachment(hostFetch, file)
        change(key, { attachments: [...extrasOf(key).attachments, attachment] })
      } catch (error) {
        change(key, { problems: [...extrasOf(key).problems, messageOf(error)] })
      }
      const { reading } = extrasOf(key)
      change(key, { reading: reading.toSpliced(reading.indexOf(file.name), 1) })
    }
  }

  return { textOf, extrasOf, setText, change, attach }
})
