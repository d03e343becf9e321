import { readFile } from 'node:fs/promises'
import {
  AlphaAction,
  ColorSpace,
  FilterType,
  initializeImageMagick,
  MagickColors,
  MagickFormat,
  MagickImage,
  MagickImageCollection,
  MagickReadSettings,
  Orientation,
  type IMagickImage,
} from '@imagemagick/magick-wasm'
import { InputError } from '@core/util/errors'
import { asBuffer, imageFormat } from './formats'

/** What every provider takes: Anthropic's limits are the lowest, and count the bytes as base64. */
const MAX_SIDE = 2_000
const MAX_BYTES = 3_700_000
const MAX_PIXELS = 120_000_000
const SENT_AS_THEY_ARE = ['PNG', 'JPEG', 'GIF', 'WEBP']
/** Decoders fill in what is missing from a JPEG or a GIF, and only warn. */
const DAMAGE = /premature end|corrupt|unexpected end|insufficient image data|not enough/i

export interface Picture {
  dataUrl: string
  /** What was changed that a reader could miss. Each continues a sentence. */
  changes: string[]
}

let loading: Promise<void> | undefined
/** The build puts the file beside this code. */
const load = (): Promise<void> =>
  (loading ??= readFile(new URL('magick.wasm', import.meta.url)).then(initializeImageMagick))

/** Decodes all of a picture, and gives it in a format and a size that providers accept. */
export async function readImage(name: string, bytes: Uint8Array): Promise<Picture> {
  const format = imageFormat(bytes)
  if (!format) throw new InputError(`${name} is in a picture format that Zod does not read.`)
  await load()
  const image = MagickImage.create()
  try {
    const { width, height, frames } = measure(bytes, format)
    if (width * height > MAX_PIXELS)
      throw new InputError(
        `${name} has ${width} × ${height} pixels, and the limit is ${MAX_PIXELS / 1e6} million.`,
      )
    const isLarge = Math.max(width, height) > MAX_SIDE
    const settings = new MagickReadSettings({ format, frameIndex: 0, frameCount: 1 })
    // Lets the decoder skip detail, which takes a fraction of the memory.
    if (isLarge) settings.setDefine('jpeg:size', `${MAX_SIDE}x${MAX_SIDE}`)
    let isDamaged = false
    image.onWarning = ({ error }) => (
      (isDamaged ||= DAMAGE.test(error.message) && !/extraneous/.test(error.message)),
      0
    )
    image.read(bytes, settings)
    if (isDamaged) throw new Error('The data ends early.')

    const isUpright = image.orientation <= Orientation.TopLeft
    const isPlain = SENT_AS_THEY_ARE.includes(format) && image.colorSpace !== ColorSpace.CMYK
    if (isPlain && isUpright && !isLarge && frames === 1 && bytes.length <= MAX_BYTES)
      return { dataUrl: dataUrl(format, bytes), changes: [] }
    if (Math.max(image.width, image.height) > MAX_SIDE)
      image.resize(MAX_SIDE, MAX_SIDE, FilterType.Triangle)
    image.autoOrient()
    const changes = [
      isLarge &&
        `was scaled down from ${width} × ${height} to ${image.width} × ${image.height} pixels`,
      frames > 1 && `has ${frames} frames or pages, and only the first is shown`,
    ].filter((change) => change !== false)
    return { dataUrl: encode(image, /^(JPEG|HEIC|AVIF)$/.test(format)), changes }
  } catch (cause) {
    if (cause instanceof InputError) throw cause
    throw new InputError(`${name} is a damaged ${format} image.`)
  } finally {
    image.dispose()
  }
}

/** Four bytes for each pixel: red, green, blue and alpha. */
export async function encodePixels(
  pixels: Uint8Array,
  width: number,
  height: number,
): Promise<string> {
  await load()
  const settings = new MagickReadSettings({ format: MagickFormat.Rgba, width, height, depth: 8 })
  const image = MagickImage.create(pixels, settings)
  try {
    return encode(image, true)
  } finally {
    image.dispose()
  }
}

function measure(
  bytes: Uint8Array,
  format: MagickFormat,
): { width: number; height: number; frames: number } {
  const all = MagickImageCollection.create()
  try {
    all.ping(bytes, new MagickReadSettings({ format }))
    return { width: all[0]?.width ?? 0, height: all[0]?.height ?? 0, frames: all.length }
  } finally {
    all.dispose()
  }
}

function encode(image: IMagickImage, isPhoto: boolean): string {
  image.colorSpace = ColorSpace.sRGB
  image.strip()
  const write = (format: MagickFormat): string =>
    image.write(format, (data) => dataUrl(format, data))
  const lossless = isPhoto ? undefined : write(MagickFormat.Png)
  if (lossless && lossless.length <= MAX_BYTES) return lossless
  image.backgroundColor = MagickColors.White
  image.alpha(AlphaAction.Remove)
  image.quality = 80
  return write(MagickFormat.Jpeg)
}

const dataUrl = (format: string, bytes: Uint8Array): string =>
  `data:image/${format.toLowerCase()};base64,${asBuffer(bytes).toString('base64')}`
