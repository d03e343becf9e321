import type { Reading } from './collector'
import { excerpt, type Part } from './excerpt'
import type { Feed } from './feed'
import type { Source } from './formats'
import { needsScripts, pageText } from './page'
import { decodeFetched } from './text'

/** Every item of an RSS, RDF, Atom or JSON feed, or null for anything else. */
export async function feedItems(source: string, address?: string): Promise<Feed | null> {
  const { isFeed, readFeed } = await import('./feed')
  return isFeed(source) ? readFeed(source, address) : null
}

/** A page, a feed or other text from `address`, for a model. */
export async function readFetched(source: Source, address: string, part: Part): Promise<Reading> {
  const { text: raw, isPage, note } = decodeFetched(source)
  const notes = note ? [note] : []
  const feed = await feedItems(raw, address)
  let whole = raw
  if (feed) whole = (await import('./feed')).feedText(feed)
  else if (isPage) {
    whole = await pageText(raw, address)
    if (needsScripts(raw, whole))
      notes.push(
        `${source.name} seems to be drawn by scripts, which were not run. Its content may be missing.`,
      )
  }
  const { text, note: cut } = excerpt(source.name, whole, part)
  const marks = notes.map((each) => `[${each}]\n`).join('')
  return { text: marks + text, images: [], notes: cut ? [...notes, cut] : notes }
}
