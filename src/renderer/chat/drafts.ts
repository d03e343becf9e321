import { useLocalStorage } from '@vueuse/core'
import { defineStore } from 'pinia'
import { shallowReactive } from 'vue'
import { readAttachment } from '@core/api/calls'
import type { Attachment, ModelRef } from '@core/schema'
import { messageOf } from '@core/util/errors'
import { useServices } from '../state/services'

/** What goes with a draft's text. It is replaced, never edited, and lasts until the window closes. */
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
    extras.set(key, { ...extrasOf(key), ...changed })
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
