import { readFile } from 'node:fs/promises'
import { init, type WrappedPdfiumModule } from '@embedpdf/pdfium'
import { InputError } from '@core/util/errors'
import { plural } from '@core/util/format'
import { checksumOf, type Collector, type Reader } from './collector'
import { asBuffer } from './formats'
import { layOut, type Cell, type Glyph, type LayoutMemory } from './pdf-layout'

// Constants of PDFium's public headers.
const PASSWORD_ERROR = 4
const XFA_FORM = 2
const OBJECT = { path: 2, image: 3, form: 5 }
const ANNOTATION = {
  link: 2,
  freeText: 3,
  strikeOut: 12,
  stamp: 13,
  ink: 15,
  popup: 16,
  widget: 20,
}
const FIELD = { button: 1, checkBox: 2, radio: 3, signature: 7 }
const HIDDEN_FLAG = 2
const WITH_ANNOTATIONS_AS_RGBA = 0x11

/** The longer side of a drawn page: about 140 dots an inch on A4. */
const PAGE_PIXELS = 1_600
/** Pictures that cover less of a page than this are taken for logos, and only marked. */
const FIGURE_SHARE = 0.04

/** A path with more than this is a drawing, such as a chart's curve, and no rounded frame. */
const MAX_BOX_SEGMENTS = 40

const SMALL_PICTURES = 'Small pictures, such as logos, are not shown.'
const SCAN = 'a scan or a drawing'
const UNMAPPED = 'whose font does not say what its characters are'
const MARKED_UP = 'with a stamp or handwriting'
const NOT_IN_TEXT = [SCAN, UNMAPPED, MARKED_UP]

interface Box {
  left: number
  bottom: number
  right: number
  top: number
}

let pdfium: WrappedPdfiumModule
/** Room for the numbers that PDFium returns through pointers. */
let scratch: number

async function load(): Promise<void> {
  if (pdfium) return
  // The build puts the file beside this code.
  const wasm = await readFile(new URL('pdfium.wasm', import.meta.url))
  pdfium = await init({ wasmBinary: new Uint8Array(wasm).buffer })
  pdfium.PDFiumExt_Init()
  scratch = allocate(64)
}

type Heap = { HEAPU8: Uint8Array; HEAPF32: Float32Array; HEAPF64: Float64Array }
/** Asked for each time, because the arrays are replaced when the memory grows. */
const heap = (): Heap => pdfium.pdfium as unknown as Heap
const allocate = (bytes: number): number => pdfium.pdfium.wasmExports.malloc(bytes)
const free = (pointer: number): void => pdfium.pdfium.wasmExports.free(pointer)
const float = (n: number): number => heap().HEAPF32[scratch / 4 + n] ?? 0
const double = (n: number): number => heap().HEAPF64[scratch / 8 + n] ?? 0

/** PDFium gives a string's length first, and fills a buffer when it is called again. */
function stringOf(
  get: (buffer: number, length: number) => number,
  encoding: BufferEncoding = 'utf16le',
): string {
  const length = get(0, 0)
  const buffer = allocate(length + 2)
  get(buffer, length)
  const text = Buffer.from(heap().HEAPU8.subarray(buffer, buffer + length)).toString(encoding)
  free(buffer)
  return text.replaceAll('\0', '').replace(/\s+/g, ' ').trim()
}

export const readPdf: Reader = async ({ name, bytes }, collector) => {
  await load()
  const data = allocate(bytes.length)
  heap().HEAPU8.set(bytes, data)
  const document = pdfium.FPDF_LoadMemDocument(data, bytes.length, '')
  if (!document) {
    free(data)
    if (pdfium.FPDF_GetLastError() === PASSWORD_ERROR)
      throw new InputError(`${name} is locked with a password.`)
    throw new InputError(`${name} is not a readable PDF. It may be damaged or incomplete.`)
  }
  const formInfo = pdfium.PDFiumExt_OpenFormFillInfo()
  const form = pdfium.PDFiumExt_InitFormFillEnvironment(document, formInfo)
  collector.onEnd(() => {
    pdfium.PDFiumExt_ExitFormFillEnvironment(form)
    pdfium.PDFiumExt_CloseFormFillInfo(formInfo)
    pdfium.FPDF_CloseDocument(document)
    free(data)
  })

  const parts: string[] = []
  if (pdfium.FPDF_GetFormType(document) === XFA_FORM)
    parts.push(
      collector.missing('This is an XFA form, whose content cannot be read. Print it to a PDF.'),
    )
  // PDFium repairs what it can, and gives the lost pages as blank.
  if (!asBuffer(bytes).includes('%%EOF', -10_000))
    parts.push(collector.missing('The file ends early, so parts of it may be missing.'))
  const count = pdfium.FPDF_GetPageCount(document)
  const memory: LayoutMemory = { columns: [] }
  for (let index = 0; index < count; index++) {
    const label = stringOf((buffer, length) =>
      pdfium.FPDF_GetPageLabel(document, index, buffer, length),
    )
    const numbered = label && label !== `${index + 1}` ? `, numbered ${label}` : ''
    const text = pageText({ document, form, index }, memory, collector)
    parts.push(count > 1 ? `[Page ${index + 1}${numbered}]\n${text}` : text)
  }
  // One scan has the same mark as any other, so a watch would miss the change.
  if (
    collector.textOnly &&
    parts.some((part) => NOT_IN_TEXT.some((why) => part.includes(`, ${why}]`)))
  )
    parts.push(`[The file's checksum: ${checksumOf(bytes)}]`)
  const attached = pdfium.FPDFDoc_GetAttachmentCount(document)
  if (attached > 0)
    parts.push(
      collector.missing(
        `It contains ${plural(attached, 'attached file')}, which Zod does not read.`,
      ),
    )
  return parts.join('\n\n')
}

interface Place {
  document: number
  form: number
  index: number
}

function pageText(place: Place, memory: LayoutMemory, collector: Collector): string {
  const number = place.index + 1
  const page = pdfium.FPDF_LoadPage(place.document, place.index)
  if (!page) return collector.missing(`Page ${number} is damaged.`)
  try {
    const { directions, unmappedShare } = glyphsOf(page)
    const upright = directions.get(0) ?? []
    const { fields, comments, isMarkedUp } = annotationsOf(page, place, upright)
    const { pictureShare, pictures, objects, rules } = graphicsOf(page)
    for (const rule of rules) strikeThrough(upright, rule)
    directions.set(0, upright)
    const text = [...directions]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([angle, glyphs]) => layOut(glyphs, angle === 0 ? fields : [], memory))
      .filter(Boolean)
      .join('\n\n')

    const reason =
      (!text && objects > 0 && SCAN) ||
      (unmappedShare > 0.2 && UNMAPPED) ||
      (pictureShare > FIGURE_SHARE && 'with its pictures') ||
      (isMarkedUp && MARKED_UP)
    const mark = reason
      ? collector.picture(
          `page ${number}, ${reason}`,
          () => drawPage(place),
          async () => picturesOf(place),
        )
      : pictures > 0 && collector.missing(SMALL_PICTURES)
    return [text, ...comments, mark].filter(Boolean).join('\n') || '[The page is blank.]'
  } finally {
    pdfium.FPDF_ClosePage(page)
  }
}

/** The characters in their stored order, by their direction of writing in degrees. */
function glyphsOf(page: number): { directions: Map<number, Glyph[]>; unmappedShare: number } {
  const textPage = pdfium.FPDFText_LoadPage(page)
  const count = pdfium.FPDFText_CountChars(textPage)
  // The package's wrappers take longer than the calls, which are made for each character.
  const direct = pdfium.pdfium.wasmExports as unknown as WrappedPdfiumModule
  const directions = new Map<number, Glyph[]>()
  let [spaces, afterGap, unmapped] = [0, false, 0]
  for (let n = 0; n < count; n++) {
    const code = direct.FPDFText_GetUnicode(textPage, n)
    if (code === 32 || code === 160 || (code >= 9 && code <= 13)) {
      if (direct.FPDFText_IsGenerated(textPage, n)) afterGap = true
      else spaces++
      continue
    }
    if (direct.FPDFText_HasUnicodeMapError(textPage, n) === 1) unmapped++
    direct.FPDFText_GetMatrix(textPage, n, scratch)
    // A scan's text is a little askew, and must count as upright.
    const angle = (Math.round((Math.atan2(float(1), float(0)) * 12) / Math.PI) * 15 + 360) % 360
    const [cos, sin] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)]
    direct.FPDFText_GetCharOrigin(textPage, n, scratch, scratch + 8)
    const baseline = double(1) * cos - double(0) * sin
    direct.FPDFText_GetLooseCharBox(textPage, n, scratch)
    const [width, height] = [Math.abs(float(2) - float(0)), Math.abs(float(1) - float(3))]
    const middle = ((float(0) + float(2)) * cos + (float(1) + float(3)) * sin) / 2
    const half = Math.max(0.1, (width * Math.abs(cos) + height * Math.abs(sin)) / 2)
    const size = Math.max(1, height * Math.abs(cos) + width * Math.abs(sin))
    // PDFium gives 2 for a hyphen at the end of a line.
    const text =
      code === 2 ? '-' : code < 32 || code > 0x10ffff ? '\uFFFD' : String.fromCodePoint(code)
    const glyphs = directions.get(angle) ?? []
    if (glyphs.length === 0) directions.set(angle, glyphs)
    glyphs.push({
      text,
      left: middle - half,
      right: middle + half,
      baseline,
      size,
      spaces,
      afterGap,
    })
    spaces = 0
    afterGap = false
  }
  pdfium.FPDFText_ClosePage(textPage)
  return { directions, unmappedShare: unmapped / Math.max(1, count) }
}

const within = (glyphs: Glyph[], { left, bottom, right, top }: Box): Glyph[] =>
  glyphs.filter((glyph) => {
    const [x, y] = [(glyph.left + glyph.right) / 2, glyph.baseline + glyph.size * 0.25]
    return x > left && x < right && y > bottom && y < top
  })

/** A rule that crosses the middle of some words, and ends where they do, strikes them out. */
function strikeThrough(glyphs: Glyph[], rule: Box): void {
  const y = (rule.top + rule.bottom) / 2
  const crossed = within(glyphs, { ...rule, bottom: y - 2, top: y + 2 }).filter(
    ({ baseline, size }) => y - baseline > size * 0.12,
  )
  const covered = crossed.reduce((sum, { left, right }) => sum + right - left, 0)
  if (covered > (rule.right - rule.left) * 0.6) for (const glyph of crossed) glyph.struck = true
}

function annotationsOf(
  page: number,
  { document, form }: Place,
  glyphs: Glyph[],
): { fields: Cell[]; comments: string[]; isMarkedUp: boolean } {
  const found = { fields: [] as Cell[], comments: [] as string[], isMarkedUp: false }
  for (let n = 0; n < pdfium.FPDFPage_GetAnnotCount(page); n++) {
    const annotation = pdfium.FPDFPage_GetAnnot(page, n)
    if (!annotation) continue
    const kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    pdfium.FPDFAnnot_GetRect(annotation, scratch)
    const [left, right] = [Math.min(float(0), float(2)), Math.max(float(0), float(2))]
    const [bottom, top] = [Math.min(float(1), float(3)), Math.max(float(1), float(3))]
    const box = { left, bottom, right, top }
    const contents = stringOf((buffer, length) =>
      pdfium.FPDFAnnot_GetStringValue(annotation, 'Contents', buffer, length),
    )
    const place = (text: string): void => {
      const baseline = Math.max((top + bottom) / 2 - 4, top - 15)
      if (text) found.fields.push({ text, left, right, baseline, size: 12 })
    }
    if (pdfium.FPDFAnnot_GetFlags(annotation) & HIDDEN_FLAG || kind === ANNOTATION.popup) {
      // Not shown, or a second view of another annotation.
    } else if (kind === ANNOTATION.widget) place(fieldText(form, annotation))
    else if (kind === ANNOTATION.freeText) place(contents)
    else if (kind === ANNOTATION.link) {
      const last = within(glyphs, box).at(-1)
      if (last) last.link = linkOf(document, annotation)
    } else {
      if (kind === ANNOTATION.strikeOut)
        for (const glyph of within(glyphs, box)) glyph.struck = true
      if (kind === ANNOTATION.stamp || kind === ANNOTATION.ink) found.isMarkedUp = true
      if (contents) found.comments.push(`[Comment: ${contents}]`)
    }
    pdfium.FPDFPage_CloseAnnot(annotation)
  }
  return found
}

function linkOf(document: number, annotation: number): string {
  const action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(annotation))
  return stringOf(
    (buffer, length) => pdfium.FPDFAction_GetURIPath(document, action, buffer, length),
    'utf8',
  )
}

function fieldText(form: number, widget: number): string {
  const type = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
  if (type === FIELD.button) return ''

  if (type === FIELD.signature)
    return pdfium.FPDFAnnot_HasKey(widget, 'V') ? '[Signed]' : '[Not signed]'
  const value = stringOf((buffer, length) =>
    pdfium.FPDFAnnot_GetFormFieldValue(form, widget, buffer, length),
  )
  if (type === FIELD.checkBox || type === FIELD.radio) {
    const state = stringOf((buffer, length) =>
      pdfium.FPDFAnnot_GetStringValue(widget, 'AS', buffer, length),
    )
    return (state || value || 'Off') === 'Off' ? '[ ]' : '[x]'
  }
  // A list can store a code, and show its label.
  const chosen = Array.from(
    { length: Math.max(0, pdfium.FPDFAnnot_GetOptionCount(form, widget)) },
    (_, n) => n,
  )
    .filter((n) => pdfium.FPDFAnnot_IsOptionSelected(form, widget, n))
    .map((n) =>
      stringOf((buffer, length) =>
        pdfium.FPDFAnnot_GetOptionLabel(form, widget, n, buffer, length),
      ),
    )
  return `[${chosen.join(', ') || value || 'not filled in'}]`
}

function graphicsOf(page: number): {
  pictureShare: number
  pictures: number
  objects: number
  rules: Box[]
} {
  const objects = pdfium.FPDFPage_CountObjects(page)
  const rules: Box[] = []
  let [area, pictures] = [0, 0]
  for (let n = 0; n < objects; n++) {
    const object = pdfium.FPDFPage_GetObject(page, n)
    const type = pdfium.FPDFPageObj_GetType(object)
    const isPicture = holdsPicture(object)
    if (!isPicture && type !== OBJECT.path) continue
    pdfium.FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12)
    const box = { left: float(0), bottom: float(1), right: float(2), top: float(3) }
    if (isPicture) {
      if (type !== OBJECT.path) pictures++
      area += (box.right - box.left) * (box.top - box.bottom)
    } else if (box.top - box.bottom < 3 && box.right - box.left > 5) rules.push(box)
  }
  const pageArea = pdfium.FPDF_GetPageWidthF(page) * pdfium.FPDF_GetPageHeightF(page)
  return { pictureShare: area / pageArea, pictures, objects, rules }
}

function holdsPicture(object: number): boolean {
  const type = pdfium.FPDFPageObj_GetType(object)
  if (type === OBJECT.path) return pdfium.FPDFPath_CountSegments(object) > MAX_BOX_SEGMENTS
  if (type !== OBJECT.form) return type === OBJECT.image
  return partsOf(object).some(holdsPicture)
}

const partsOf = (form: number): number[] =>
  Array.from({ length: pdfium.FPDFFormObj_CountObjects(form) }, (_, n) =>
    pdfium.FPDFFormObj_GetObject(form, n),
  )

/** The stored bytes of a page's pictures. */
function picturesOf({ document, index }: Place): Buffer {
  function dataOf(object: number): Uint8Array[] {
    const type = pdfium.FPDFPageObj_GetType(object)
    if (type === OBJECT.form) return partsOf(object).flatMap(dataOf)
    if (type !== OBJECT.image) return []
    const length = pdfium.FPDFImageObj_GetImageDataRaw(object, 0, 0)
    const buffer = allocate(length)
    pdfium.FPDFImageObj_GetImageDataRaw(object, buffer, length)
    const data = heap().HEAPU8.slice(buffer, buffer + length)
    free(buffer)
    return [data]
  }
  const page = pdfium.FPDF_LoadPage(document, index)
  const length = pdfium.FPDFPage_CountObjects(page)
  const data = Array.from({ length }, (_, n) => dataOf(pdfium.FPDFPage_GetObject(page, n)))
  pdfium.FPDF_ClosePage(page)
  return Buffer.concat(data.flat())
}

async function drawPage({ document, form, index }: Place): Promise<string> {
  const page = pdfium.FPDF_LoadPage(document, index)
  const points = [pdfium.FPDF_GetPageWidthF(page), pdfium.FPDF_GetPageHeightF(page)]
  const [width = 1, height = 1] = points.map((side) =>
    Math.ceil((side * PAGE_PIXELS) / Math.max(...points)),
  )
  const bitmap = pdfium.FPDFBitmap_Create(width, height, 1)
  pdfium.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff)
  pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS_AS_RGBA)
  pdfium.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS_AS_RGBA)
  const start = pdfium.FPDFBitmap_GetBuffer(bitmap)
  const pixels = heap().HEAPU8.slice(start, start + width * height * 4)
  pdfium.FPDFBitmap_Destroy(bitmap)
  pdfium.FPDF_ClosePage(page)
  return (await import('./image')).encodePixels(pixels, width, height)
}
