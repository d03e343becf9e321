import { readCard } from '@core/reply/cards'
import { plainText } from '@core/reply/plain'
import { createReplyParser, parseReply } from '@core/reply/sections'
import fc from 'fast-check'
import { expect, test } from 'vitest'

const NAMES =
  `thinking badges findings suggestions todos code file files error security-warning tool
  confirmation task-completed team-feedback viz html divider`.split(/\s+/)
const NOISE = [
  '\n',
  '\n',
  '\n\n',
  '\r\n',
  ' ',
  '- ',
  '1. ',
  ': ',
  ': 12%',
  '[ ] ',
  '#',
  '[',
  ']',
  '(',
]
const WORD = Symbol('a word that occurs once')

const marker = fc
  .constantFrom(...NAMES)
  .chain((name) => fc.constantFrom(`\n[${name}]`, `\n[${name.toUpperCase()}:x]`, `[/${name}]`))
const reply = fc
  .array(fc.oneof(marker, fc.constant(WORD), fc.constantFrom(...NOISE, '\n```\n', '\n~~~\n')), {
    size: 'medium',
  })
  .map((pieces) => pieces.map((piece, n) => (piece === WORD ? `w${n}w` : piece)).join(''))

test('however a reply is cut into chunks, it ends as the same cards', () => {
  const property = fc.property(
    reply,
    fc.infiniteStream(fc.integer({ min: 1, max: 12 })),
    (text, sizes) => {
      const parser = createReplyParser()
      for (let at = 0; at < text.length;) {
        parser.push(text.slice(at, (at += sizes.next().value)))
        parser.sections(true)
      }
      expect(parser.sections(false)).toEqual(parseReply(text))
    },
  )
  fc.assert(property, { numRuns: 500 })
})

test('every word of a reply is shown exactly once', () => {
  const words = (text: string) => (text.match(/w\d+w/g) ?? []).sort()
  const property = fc.property(reply, (text) => {
    expect(words(JSON.stringify(parseReply(text).map(readCard)))).toEqual(words(text))
  })
  fc.assert(property, { numRuns: 2000 })
})

test('a reply with no marker is unchanged', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom(...NOISE, '```', '[/code]', '[file](a)'),
  )
  const property = fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
    const body = pieces.join('')
    fc.pre(body !== '')
    expect(parseReply(body)).toEqual([{ kind: 'text', argument: '', body }])
  })
  fc.assert(property, { numRuns: 500 })
})

test('while streaming, half a marker is never shown and a finished card is not made again', () => {
  const parser = createReplyParser()
  const frames = [...'Hi\n[error:Disk full] No room [/error]\n[todos]\n- a\n[/todos]\nBye'].map(
    (letter) => {
      parser.push(letter)
      return parser.sections(true)
    },
  )
  expect(frames.flat().filter(({ body }) => body.includes('['))).toEqual([])
  expect(frames.at(-1)![1]).toBe(frames.at(-15)![1])
})

// Quadratic work on this much text outlasts the time limit, so finishing at all is the proof.
test.each([
  '[',
  ' ',
  '`',
  ':',
  '1',
  '1,000',
  '#a ',
  '**a',
  '<',
  '[a](',
  '[/',
  '\n',
  '[todos][/todos]',
])('250 kB of %j is read in one pass', (unit) => {
  const flood = unit.repeat(250_000 / unit.length)
  const opened = ['', '[viz]\na: ', '[badges]\n', '[code]\n', '[html]\n', '[team-feedback]\n']
  for (const text of opened.map((start) => `${start}${flood}!\n\nThe end\n`)) {
    const parser = createReplyParser()
    for (let at = 0; at < text.length; at += 16) parser.push(text.slice(at, at + 16))
    expect(parser.sections(false).length).toBe(parseReply(text).length)
    expect(plainText(text)).toContain('The end')
  }
})
