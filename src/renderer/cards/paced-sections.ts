import { createReplyParser, type Section } from '@core/reply/sections'
import { nextTick, onScopeDispose, shallowRef, watch, type Ref } from 'vue'

// In characters. Later slices also grow with the reply, so that a huge one takes few redraws.
const FIRST_SLICE = 4_000
const SLICE = 1_000
/** After a redraw, pause for this many times as long as it took. */
const REST_FACTOR = 4

interface Paced {
  sections: Section[]
  /** The last section may still grow. */
  open: boolean
}

/** A reply's sections, drawn a slice at a time so that no length of reply can hold up the page. */
export function usePacedSections(text: () => string, streaming: () => boolean): Ref<Paced> {
  const paced = shallowRef<Paced>({ sections: [], open: false })
  let parser = createReplyParser()
  let fed = ''
  let behind = false
  let resting = false
  let timer: ReturnType<typeof setTimeout> | undefined

  async function draw(): Promise<void> {
    behind = true
    if (resting) return
    resting = true
    const startedAt = performance.now()

    if (!text().startsWith(fed)) [parser, fed] = [createReplyParser(), '']
    const next = text().slice(0, Math.max(FIRST_SLICE, fed.length + SLICE, fed.length * 1.01))
    parser.push(next.slice(fed.length))
    fed = next
    behind = fed.length < text().length
    const open = streaming() || behind
    paced.value = { sections: parser.sections(open), open }

    await nextTick()
    const restMs = behind ? 0 : (performance.now() - startedAt) * REST_FACTOR
    timer = setTimeout(() => {
      resting = false
      if (behind) void draw()
    }, restMs)
  }

  watch([text, streaming], draw, { immediate: true })
  onScopeDispose(() => clearTimeout(timer))
  return paced
}
