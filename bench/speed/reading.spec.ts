import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import JSZip from 'jszip'
import { createJobPool } from '@host/base/job-pool'
import type * as Documents from '@host/readers/documents.jobs'
import type * as Pages from '@host/readers/pages.jobs'
import { expect, test } from '../../tests/e2e/support/fixtures'
import { makePdf } from '../../tests/support/documents'
import { report } from '../figures'

const times = (count: number, make: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => make(n + 1)).join('')

/** A real sample, with other content in one of its parts. */
async function refilled(name: string, path: string, content: RegExp, xml: string) {
  const zip = await JSZip.loadAsync(readFileSync(`tests/readers/samples/${name}`))
  zip.file(path, (await zip.file(path)!.async('string')).replace(content, xml))
  return zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' })
}

/** The last of each one's parts has the words "page COUNT". */
const KINDS: [
  name: string,
  unit: string,
  count: number,
  make: (count: number) => Promise<Buffer> | Buffer | string,
][] = [
  ['a.pdf', 'pages', 200, makePdf],
  [
    'a.docx',
    'paragraphs',
    3_000,
    (count) =>
      refilled(
        'clauses.docx',
        'word/document.xml',
        /(?<=<w:body>).*(?=<\/w:body>)/s,
        times(
          count,
          (n) =>
            `<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>A clause on page ${n}.</w:t></w:r></w:p>`,
        ),
      ),
  ],
  [
    'a.xlsx',
    'rows',
    10_000,
    (count) =>
      refilled(
        'xlsxwriter-budget.xlsx',
        'xl/worksheets/sheet1.xml',
        /(?<=<sheetData>).*(?=<\/sheetData>)/s,
        times(
          count,
          (n) =>
            `<row><c t="inlineStr"><is><t>page ${n}</t></is></c>${times(6, (s) => `<c s="${s}"><v>${n}.5</v></c>`)}</row>`,
        ),
      ),
  ],
  [
    'a.ics',
    'events',
    2_000,
    (count) =>
      `BEGIN:VCALENDAR\n${times(count, (n) => `BEGIN:VEVENT\nUID:${n}\nDTSTART;TZID=Europe/Paris:${2000 + (n % 27)}0${1 + (n % 9)}1${n % 10}T090000\n${n % 50 ? '' : 'RRULE:FREQ=WEEKLY\n'}SUMMARY:page ${n}\nEND:VEVENT\n`)}END:VCALENDAR`,
  ],
  [
    'a.html',
    'rows',
    2_000,
    (count) =>
      `<html><table>${times(count, (n) => `<tr><td><a href="/${n}">page ${n}</a><td><span class="price">${n}</span><td>In stock`)}</table>`,
  ],
  [
    'a.xml',
    'items',
    500,
    (count) =>
      `<rss version="2.0"><channel>${times(count, (n) => `<item><title>page ${n}</title><link>/${n}</link><description>&lt;p&gt;${'News. '.repeat(40)}</description></item>`)}</channel></rss>`,
  ],
]

/** In a new process, so that its peak memory is this file's. Loading the libraries is not timed. */
async function measure(name: string, small: Buffer, bytes: Buffer, count: number) {
  const isFetched = /\.(html|xml)$/.test(name)
  const pool = createJobPool<typeof Documents & typeof Pages>(
    {},
    // Room enough that the pool keeps the process, whose peak is read afterwards.
    { module: isFetched ? 'pages' : 'documents', processes: 1, memoryMb: 2_400 },
  )
  const job = { what: 'Reading', timeLimitMs: 120_000 }
  const part = { find: `page ${count}` }
  const read = (bytes: Buffer) =>
    isFetched
      ? pool.run('readFetched', [{ name, bytes }, 'https://site.example/', part], job)
      : pool.run(
          'read',
          [
            { name, bytes },
            { maxImages: 0, part, days: '2027-01-01..2027-01-31' },
          ],
          job,
        )
  try {
    await read(small)
    const startedAt = performance.now()
    const { text } = await read(bytes)
    const ms = performance.now() - startedAt
    expect(text).toContain('[Offset')
    const pid = execFileSync('pgrep', ['-P', `${process.pid}`, '-f', 'jobs/main.js'])
      .toString()
      .trim()
    return {
      ms,
      mb: Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1e3,
    }
  } finally {
    await pool.close()
  }
}

for (const [name, unit, count, make] of KINDS) {
  test(`${name} with ten times the ${unit}`, async () => {
    const file = async (size: number) => Buffer.from(await make(size))
    const small = await file(1)
    const few = await measure(name, small, await file(count), count)
    const many = await measure(name, small, await file(count * 10), count * 10)
    const what = `${name}, from ${count} to ${count * 10} ${unit}`
    report(
      `${what}, time (${few.ms.toFixed(0)} to ${many.ms.toFixed(0)} ms)`,
      many.ms / few.ms,
      12,
      'times',
    )
    report(
      `${what}, peak memory (${few.mb.toFixed(0)} to ${many.mb.toFixed(0)} MB)`,
      many.mb / few.mb,
      12,
      'times',
    )
  })
}
