import { crc32, deflateRawSync } from 'node:zlib'

/** A PDF of `pages` pages, each with that many lines of text, or with those lines. */
export function makePdf(pages: number, lines: number | string[] = 30): Buffer {
  const numbers = Array.from({ length: pages }, (_, n) => n + 1)
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages} /Kids [${numbers.map((n) => `${2 + 2 * n} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    ...numbers.flatMap((n) => {
      const shown = Array.isArray(lines)
        ? lines
        : Array<string>(lines).fill(`This is a line of text on page ${n}.`)
      const text = `BT /F 10 Tf 14 TL 50 760 Td ${shown.map((line) => `(${line}) ' `).join('')}ET`
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents ${3 + 2 * n} 0 R >>`,
        `<< /Length ${text.length} >>\nstream\n${text}\nendstream`,
      ]
    }),
  ]
  let body = '%PDF-1.4\n'
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`
  for (const [n, object] of objects.entries()) {
    index += `${`${body.length}`.padStart(10, '0')} 00000 n \n`
    body += `${n + 1} 0 obj\n${object}\nendobj\n`
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF`
  return Buffer.from(body + index + trailer)
}

/** A small docx whose one paragraph unpacks to this many megabytes. */
export function makeDocx(megabytes: number): Buffer {
  const parts = [
    '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>',
    'a'.repeat(1e6),
    '</w:t></w:r></w:p></w:body></w:document>',
  ].map((text) => Buffer.from(text))
  // Flushed blocks can be joined, so the test never holds the unpacked text.
  const packed = parts.map((part, n) => deflateRawSync(part, n < 2 ? { finishFlush: 3 } : {}))
  const order = [0, ...Array<number>(megabytes).fill(1), 2]
  const data = Buffer.concat(order.map((n) => packed[n]!))
  const name = Buffer.from('word/document.xml')

  const entry = Buffer.alloc(26)
  entry.writeUInt16LE(20, 0)
  entry.writeUInt16LE(8, 4)
  entry.writeUInt32LE(
    order.reduce((crc, n) => crc32(parts[n]!, crc), 0),
    10,
  )
  entry.writeUInt32LE(data.length, 14)
  entry.writeUInt32LE(
    order.reduce((size, n) => size + parts[n]!.length, 0),
    18,
  )
  entry.writeUInt16LE(name.length, 22)
  const local = Buffer.concat([Buffer.from('PK\x03\x04'), entry, name, data])
  const central = Buffer.concat([Buffer.from('PK\x01\x02\x14\0'), entry, Buffer.alloc(14), name])
  const end = Buffer.alloc(22)
  end.write('PK\x05\x06\0\0\0\0\x01\0\x01\0')
  end.writeUInt32LE(central.length, 12)
  end.writeUInt32LE(local.length, 16)
  return Buffer.concat([local, central, end])
}
