import { createHash } from 'node:crypto'
import { messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import { oneLine } from '@core/util/text'
import { excerpt, type Part } from './excerpt'
import type { Source } from './formats'

export interface Reading {
  text: string
  /** Each is named after its mark in the text. */
  images: { name: string; dataUrl: string }[]
  /** For the user: what is missing or was changed. The text has a mark for each. */
  notes: string[]
}

export interface ReadOptions {
  /** How many pictures to give. The others are only marked. */
  maxImages: number
  /** For a tool. Without it, the whole text is given. */
  part?: Part
  /** A calendar's span, as `FROM..TO`. With `all`, each event is listed once, with its rule. */
  days?: string
  /** For a calendar's times and days. The default is the computer's. */
  timeZone?: string
}

/** What a reader has besides its source. The first two return a mark to put in the text. */
export interface Collector {
  /**
   * `draw` gives a data URL. It is called only if the mark is in the part that was asked for.
   * Where only text is read, the mark gets a checksum of `content`, so that a watch sees it change.
   */
  picture(label: string, draw: () => Promise<string>, content?: Content): string
  missing(note: string): string
  /** Reads a file that this one contains. */
  read(source: Source): Promise<string>
  /** Runs once the pictures are drawn. */
  onEnd(release: () => void): void
  /** No picture will be given, as when a watch compares the text. */
  textOnly: boolean
  days?: string
  timeZone?: string
}

type Content = () => Promise<Uint8Array>

export type Reader = (source: Source, collector: Collector) => Promise<string>

const IMAGE_MARK = /\[Image \d+: [^\]\n]*\]/g
const MAX_NOTES = 10

export const checksumOf = (bytes: Uint8Array): string =>
  createHash('sha256').update(bytes).digest('hex').slice(0, 16)

export async function collect(
  source: Source,
  options: ReadOptions,
  read: Reader,
): Promise<Reading> {
  const pictures = new Map<string, () => Promise<string>>()
  const contents = new Map<string, Content>()
  const notes = new Set<string>()
  const releases: (() => void)[] = []
  const collector: Collector = {
    picture(words, draw, content) {
      const label = oneLine(words.replace(/[[\]|]/g, ' '), 200)
      const mark = `[Image ${pictures.size + 1}: ${label}]`
      pictures.set(mark, draw)
      if (content && collector.textOnly) contents.set(mark, content)
      return mark
    },
    missing: (note) => (notes.add(note), `[${note}]`),
    read: (inner) => read(inner, collector),
    onEnd: (release) => void releases.push(release),
    textOnly: options.maxImages === 0,
    days: options.days,
    timeZone: options.timeZone,
  }

  async function withPictures(text: string, whole: string): Promise<Omit<Reading, 'notes'>> {
    const marks = [...new Set(text.match(IMAGE_MARK))].filter((mark) => pictures.has(mark))
    const images: Reading['images'] = []
    const failures = new Map<string, string>()
    const checksums = new Map<string, string>()
    for (const mark of marks) {
      const draw = images.length < options.maxImages && pictures.get(mark)
      try {
        const content = await contents.get(mark)?.()
        if (content) checksums.set(mark, `, checksum ${checksumOf(content)}`)
        if (!draw) failures.set(mark, '')
        else
          images.push({
            name: `${mark.slice(1, mark.indexOf(':'))} of ${source.name}`,
            dataUrl: await draw(),
          })
      } catch (error) {
        failures.set(mark, `. ${messageOf(error)}`)
        notes.add(`${mark.slice(1, -1)}, not shown. ${messageOf(error)}`)
      }
    }
    const marked = text.replace(IMAGE_MARK, (mark) =>
      failures.has(mark)
        ? `${mark.slice(0, -1)}${checksums.get(mark) ?? ''}, not shown${failures.get(mark)}]`
        : mark,
    )
    const next = marks.find((mark) => failures.get(mark) === '')
    if (!next) return { text: marked, images }
    const left = [...failures.values()].filter((cause) => !cause).length
    const limit = `Not shown: ${left} of its ${plural(marks.length, 'picture or scanned page', 'pictures and scanned pages')}.`
    notes.add(limit)
    if (images.length === 0) return { text: marked, images }
    const readOn = options.part ? ` To see them, read on with offset ${whole.indexOf(next)}.` : ''
    return { text: `[${limit}${readOn}]\n${marked}`, images }
  }

  try {
    const whole = await read(source, collector)
    const { text, note } = options.part
      ? excerpt(source.name, whole, options.part)
      : { text: whole, note: undefined }
    const reading = await withPictures(text, whole)
    // "Not found" must not pass for the whole truth.
    const unseen =
      options.part?.find && pictures.size > 0
        ? '\n[Pictures and scanned pages are not searched.]'
        : ''
    const all = [...notes].map((each) => `${source.name}: ${each}`)
    const more =
      all.length > MAX_NOTES
        ? [`${source.name}: ${all.length - MAX_NOTES} more parts are marked as missing.`]
        : []
    return {
      ...reading,
      text: reading.text + unseen,
      notes: [...all.slice(0, MAX_NOTES), ...more, ...(note ? [note] : [])],
    }
  } finally {
    for (const release of releases) release()
  }
}
