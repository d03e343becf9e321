const BLANKED = '[secret]'
/** A shorter piece of base64 would turn up in other data by chance. */
const MIN_BASE64_LENGTH = 6
/** V8 refuses a very large pattern, so a long secret is looked for in pieces. */
const PIECE_LENGTH = 64
const ENTITIES: Record<string, string> = {
  '&': 'amp',
  '<': 'lt',
  '>': 'gt',
  '"': 'quot',
  "'": 'apos',
}

export type Blank = (text: string) => string

/**
 * Finds each value as it is, in base64, and with any of its characters escaped for a URL, JSON or
 * HTML. The text may also be UTF-8 bytes that were read as Latin-1.
 */
export function createBlanker(values: string[]): Blank {
  const patterns = values
    .flatMap((value) => [value, ...base64Forms(value)])
    .flatMap(piecesOf)
    .map((piece) => new RegExp(piece.map(spellingsOf).join(''), 'g'))
  return (text) => {
    // Secrets and their pieces can overlap, so all are found before any is replaced.
    const found = patterns
      .flatMap((pattern) => [...text.matchAll(pattern)])
      .sort((a, b) => a.index - b.index)
    let clean = ''
    let end = -1
    for (const match of found) {
      if (match.index > end) clean += text.slice(Math.max(0, end), match.index) + BLANKED
      end = Math.max(end, match.index + match[0].length)
    }
    return clean + text.slice(Math.max(0, end))
  }
}

/** Inside a longer text, as in Basic authentication, a value has one of three encodings. */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value)
  const forms = (['base64', 'base64url'] as const).flatMap((alphabet) => [
    bytes.toString(alphabet),
    ...[0, 1, 2].map((shift) =>
      Buffer.concat([Buffer.alloc(shift), bytes])
        .toString(alphabet)
        // The characters at both ends depend on the neighbours too.
        .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
    ),
  ])
  return [...new Set(forms)].filter((form) => form.length >= MIN_BASE64_LENGTH)
}

function piecesOf(form: string): string[][] {
  const characters = [...form]
  const lastStart = Math.max(0, characters.length - PIECE_LENGTH)
  return Array.from({ length: Math.ceil(characters.length / PIECE_LENGTH) }, (_, place) => {
    const start = Math.min(place * PIECE_LENGTH, lastStart)
    return characters.slice(start, start + PIECE_LENGTH)
  })
}

function spellingsOf(character: string): string {
  if (/[a-z0-9]/i.test(character)) return character
  const point = character.codePointAt(0) ?? 0
  const bytes = [...Buffer.from(character)]
  const units = character.split('').map((unit) => unit.charCodeAt(0))
  const exactly = (codes: number[]): string =>
    codes.map((code) => `\\u${code.toString(16).padStart(4, '0')}`).join('')
  const spellings = [
    bytes.map((byte) => `%(?:25)?${hex(byte, 2)}`).join(''),
    units.map((unit) => `\\\\{1,2}u${hex(unit, 4)}`).join(''),
    `&#0*${point};`,
    `&#[xX]0*${hex(point, 1)};`,
    character in ENTITIES && `&${ENTITIES[character]};`,
    character === ' ' && '\\+',
    bytes.length > 1 && exactly(bytes),
    // JSON inside JSON has three backslashes before a quote.
    ('"\\/'.includes(character) ? '\\\\{0,3}' : '') + exactly(units),
  ]
  return `(?:${spellings.filter(Boolean).join('|')})`
}

/** A pattern for a number's hexadecimal digits, in either case. */
const hex = (code: number, width: number): string =>
  code
    .toString(16)
    .padStart(width, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)
