import type { Reader } from './collector'
import {
  attribute,
  child,
  children,
  descendants,
  drawingLines,
  readPackage,
  relatedPart,
  targetOf,
  textOf,
} from './office'

export const readPptx: Reader = (source, collector) =>
  readPackage(source, 'pptx', async (office) => {
    const slides: string[] = []
    for (const entry of children(child(office.main.root, 'sldIdLst'))) {
      const id = Object.entries(entry.attribs).find(([name]) => name.endsWith(':id'))?.[1]
      const slide = await office.part(targetOf(office.main, id) ?? '')
      const isHidden = ['0', 'false'].includes(slide.root.attribs.show ?? '')
      const lines = await drawingLines(slide.root, slide, office, collector)

      const notes = await relatedPart(office, slide, 'notesSlide')
      for (const shape of descendants(notes?.root, 'sp')) {
        // The other placeholders hold the slide's picture, its number and the date.
        const role = attribute(descendants(shape, 'ph')[0], 'type') ?? 'body'
        const said =
          notes && role === 'body' ? await drawingLines(shape, notes, office, collector) : []
        if (said.length > 0) lines.push(`[Speaker's notes: ${said.join('\n')}]`)
      }
      for (const comment of children((await relatedPart(office, slide, 'comments'))?.root)) {
        const texts = [...descendants(comment, 'text'), ...descendants(comment, 't')]
        lines.push(`[Comment: ${texts.map(textOf).join(' ')}]`)
      }
      slides.push(
        [`[Slide ${slides.length + 1}${isHidden ? ', hidden' : ''}]`, ...lines].join('\n'),
      )
    }
    return slides.join('\n\n')
  })
