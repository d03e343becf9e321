import JSZip from 'jszip'
import { expect, test } from 'vitest'
import { makePdf } from '../support/documents'
import { lines, paragraphs, sample, startReading } from './support'

const JPEG = expect.stringMatching(/^data:image\/jpeg;base64,\/9j\//)
const PNG = expect.stringMatching(/^data:image\/png;base64,iVBOR/)

/** The sample with one of its parts rewritten. */
async function edited(name: string, edits: Record<string, (xml: string) => string>) {
  const zip = await JSZip.loadAsync(sample(name))
  for (const [path, edit] of Object.entries(edits))
    zip.file(path, edit(await zip.file(path)!.async('string')))
  return zip.generateAsync({ type: 'nodebuffer' })
}

test('a PDF gives its form values, its CJK text and its columns, and bold text once', async () => {
  const { read } = await startReading()
  const text = async (name: string) => (await read(name)).text
  expect(await text('form.pdf')).toContain('Amount claimed: | [318.40 EUR]')
  expect(await text('chinese.pdf')).toBe('Invoice 2041\n\n应付金额三千元')
  expect(await text('statement.pdf')).toBe(
    paragraphs(
      'Payee | Paid out | Paid in\nAlder | 120.00\nBirch |  | 120.00',
      'Members: 4,210^1',
      '1 Counted in May',
    ),
  )
  expect(await text('reportlab-claim.pdf')).toBe(
    lines(
      '[Page 1]',
      'Name | [Zoë Müller]',
      'Receipts enclosed | [x]',
      'Paid already | [ ]',
      'Country | [Germany]',
      'Phone | [not filled in]',
      'Total 27, all told 1100',
      '2277',
      'Remark | Typed on top',
      '[Comment: Approved]',
      '',
      '[Page 2]',
      'Left | Right',
      '"" | 9',
    ),
  )
})

test('PDFs from Chromium and LibreOffice keep their tables, marks, links and reading order', async () => {
  const { read } = await startReading()
  const { text } = await read('chromium-statement.pdf')
  expect(text).toContain(
    'on [struck out: Monday] Thursday. The area is 85 m^2, and CO_2 is low. See our fees [https://bank.example/fees].',
  )
  expect(text).toContain(
    'Date | Details | Paid out | Paid in | Balance\n1 May | Alder Timber, for the | 120.00 |  | 880.00',
  )
  expect(text).toContain('2 May | Birch |  | 1,120.00 | 2,000.00\n"" | Cedar | 5.50 |  | 1,994.50')
  expect(text).toContain('Qty | Code\n1200 | 3400\n7 | 88')
  expect(text).toContain(
    '[Page 2]\nThe left column begins here and tells of the river,\nwhich rose',
  )
  expect(text).toMatch(/until noon, and the\s+children went down/)

  expect(await read('libreoffice-lease.pdf')).toMatchObject({
    text: expect.stringContaining('Ground | Rent | 900\n"" | Heat | 80\nAttic |  | 40'),
    images: [{ dataUrl: JPEG }],
  })
})

test('scanned pages come as images, alike when attached, read and fetched', async () => {
  const { attach, read, fetch } = await startReading()
  const text = paragraphs(
    '[Page 1]\nTenancy papers for the flat in Mill Lane',
    '[Page 2]\n[Image 1: page 2, a scan or a drawing]',
    '[Page 3]\n[Image 2: page 3, a scan or a drawing]',
  )
  const images = [1, 2].map((n) => ({
    name: expect.stringContaining(`Image ${n} of `),
    dataUrl: JPEG,
  }))
  for (const give of [attach, read, fetch])
    expect(await give('part-scan.pdf')).toMatchObject({ text, images })
})

test('a watch tells one scan from another', async () => {
  const { watch } = await startReading()
  const scan = sample('part-scan.pdf')
  const other = Buffer.from(scan.toString('latin1').replace('q 595 0', 'q 300 0'), 'latin1')
  const { text } = await watch('a.pdf', scan)
  expect(text).toMatch(/\[Image 1: page 2, a scan or a drawing, checksum [0-9a-f]{16}, not shown\]/)
  expect((await watch('a.pdf', scan)).text).toBe(text)
  expect((await watch('a.pdf', other)).text).not.toBe(text)
})

test('past the limit on images, the model and the user are told, and the model can read on', async () => {
  const { read } = await startReading()
  const file = await edited('libreoffice-lease.docx', {
    'word/document.xml': (xml) =>
      xml.replace(/<w:drawing>.*<\/w:drawing>/s, (picture) => picture.repeat(10)),
  })
  const first = await read('album.docx', file)
  expect(first.images).toHaveLength(8)
  expect(first.notes).toEqual(['album.docx: Not shown: 2 of its 10 pictures and scanned pages.'])
  expect(first.text).toContain('[Image 9: a picture, not shown]')
  const offset = Number(/read on with offset (\d+)/.exec(first.text)![1])
  const { images } = await read('album.docx', file, { offset })
  expect(images!.map(({ name }) => name)).toEqual([
    'Image 9 of album.docx',
    'Image 10 of album.docx',
  ])
})

test('a Word file gives its headers, list numbers, equations, marks and pictures', async () => {
  const { read, fetch } = await startReading()
  const text = async (name: string) => (await read(name)).text
  expect(await text('header-footer.docx')).toBe(
    paragraphs(
      '[Header]',
      'HEADER Invoice no 77',
      '[Body]',
      'Body',
      '[Footer]',
      'FOOTER IBAN DE12',
    ),
  )
  expect(await text('clauses.docx')).toContain('welcome.\n\n3. Notice is two months.')
  expect(await text('equation.docx')).toBe('The load must stay under F=475 newtons.')
  expect(await text('superscript.docx')).toBe(
    'Limit: 10^6 cells\n\nWorkshop on [struck out: Monday] Thursday',
  )
  expect(await read('scanned.docx')).toMatchObject({
    text: '[Image 1: a picture]',
    images: [{ dataUrl: PNG }],
  })
  expect(await text('libreoffice-notes.docx')).toBe(
    paragraphs(
      'Members: 4,210^[1]',
      'IV. Fees',
      '(a) Adults',
      '(b) Children',
      'V. Hours',
      '(a) Summer',
      '[Footer]',
      'Join us [https://club.example/join]',
      '[Footnotes and endnotes]',
      ' 1. Counted in May',
    ),
  )
  const lease = (await fetch('download?id=7', sample('libreoffice-lease.docx'))).text
  for (const part of [
    '3. Notice is two months.',
    'Floor | Costs\nGround | Rent | 900\nGround (merged) | Heat | 80\nAttic |  | 40',
    'The share is ((a+1)/(b^2))',
    'The deposit is [struck out: 2000]1800 euros',
    'Comment [T1]\n\nAnd cats?',
  ])
    expect(lease).toContain(part)
})

test('a picture that cannot be shown is named, and the rest of its document is read', async () => {
  const { attach } = await startReading()
  const zip = await JSZip.loadAsync(sample('libreoffice-lease.docx'))
  zip.file(zip.file(/media\//)[0]!.name, sample('cut.png'))
  expect(await attach('lease.docx', await zip.generateAsync({ type: 'nodebuffer' }))).toEqual({
    kind: 'text',
    name: 'lease.docx',
    text: expect.stringMatching(
      /Rent is due[^]*\[Image 1: a picture, not shown. It is a damaged PNG image.\]/,
    ),
    notes: ['lease.docx: Image 1: a picture, not shown. It is a damaged PNG image.'],
  })
})

const BUDGET = lines(
  '[Sheet: Budget]',
  'Budget 2027',
  '',
  'Area | Item | Due | Amount | Share | Code',
  'House | Rent [Comment: Rises in June] | 04/03/2027 (2027-03-04) | 1,234.50 € | 25.6% | 00420',
  'House (merged) | Heat \\| gas | 3 Apr 2027 | -80.00 € | 10.0% | 123456789012345',
  '"" | Water | 2027-05-06 | 20.00 € |  | TRUE [hidden row]',
  '"" | Total |  | 1,174.50',
  '"" | [struck out: Gym]',
  '"" | Bank [https://bank.example/] | 36:00',
  '[Chart: Costs]',
  '"" | Rent | Heat \\| gas',
  'Amount | 1234.5 | -80',
  '',
  '[Sheet: Old, hidden]',
  '"" | Last year',
  '',
  '[Sheet: Spare]',
  '[The sheet is empty.]',
)

test('a workbook gives each sheet as it is shown, whichever program saved it', async () => {
  const { read } = await startReading()
  expect((await read('xlsxwriter-budget.xlsx')).text).toBe(BUDGET)
  expect((await read('libreoffice-budget.xlsx')).text).toBe(
    BUDGET.replace('2027-05-06', '5/6/2027 ($&)'),
  )

  const sheet = 'xl/worksheets/sheet1.xml'
  const prefixed = (xml: string) =>
    xml
      .replace(/<(\/?)(?=[a-z]\w*[\s/>])/g, '<$1x:')
      .replace(' xmlns=', ' xmlns:x=')
      .replaceAll('><x:row', '>\r\n<x:row')
  const from1904 = await edited('xlsxwriter-budget.xlsx', {
    'xl/workbook.xml': (xml) => prefixed(xml.replace('<workbookPr', '$& date1904="1"')),
    [sheet]: (xml) =>
      prefixed(xml.replace(/<v>(46\d{3})</g, (_, serial) => `<v>${serial - 1462}<`)),
  })
  expect((await read('mac.xlsx', from1904)).text).toBe(BUDGET)

  const byScript = await edited('xlsxwriter-budget.xlsx', {
    [sheet]: (xml) =>
      xml.replace(
        /<sheetData>.*<\/sheetData>/s,
        '<sheetData><row><c t="inlineStr"><is><t>R&amp;D</t></is></c><c><v>0.30000000000000004</v></c><c><f>B1*2</f></c><c t="e"><v>#DIV/0!</v></c></row></sheetData>',
      ),
  })
  expect(await read('script.xlsx', byScript)).toMatchObject({
    text: expect.stringContaining('R&D | 0.3 | [not calculated: =B1*2] | #DIV/0!'),
    notes: [expect.stringContaining('Some formulas have no saved result')],
  })
})

test("slides come in order, with their tables, charts, pictures and speaker's notes", async () => {
  const { read } = await startReading()
  expect(await read('libreoffice-plan.pptx')).toMatchObject({
    text: paragraphs(
      "[Slide 1]\nPlan for spring\nHire two\nOpen in May\n[Speaker's notes: Do not promise a date.]",
      '[Slide 2]\nNumbers\nShop | Out | In\nAlder | 120\nBirch |  | 120\n[Chart: Sales]\n"" | Q1 | Q2\nSales | 10 | 14',
      '[Slide 3, hidden]\n[Image 1: meter.png]',
    ),
    images: [{ dataUrl: PNG }],
  })
})

test('a damaged picture or document is refused, and a large or turned picture is made to fit', async () => {
  const { attach, read } = await startReading()
  const half = (name: string) => sample(name).subarray(0, sample(name).length / 2)
  await expect(attach('cut.png')).rejects.toThrow('cut.png is a damaged PNG image.')
  await expect(attach('a.jpg', half('meter.jpg'))).rejects.toThrow('a.jpg is a damaged JPEG image.')
  await expect(attach('a.xlsx', half('libreoffice-budget.xlsx'))).rejects.toThrow(
    'a.xlsx is not a readable xlsx file.',
  )
  await expect(attach('a.pdf', half('chromium-statement.pdf'))).rejects.toThrow(
    'a.pdf is not a readable PDF.',
  )
  const form = sample('form.pdf')
  expect(await attach('a.pdf', form.subarray(0, form.indexOf('startxref')))).toMatchObject({
    notes: ['a.pdf: The file ends early, so parts of it may be missing.'],
  })
  expect(await attach('large-sideways.jpg')).toMatchObject({
    kind: 'image',
    dataUrl: JPEG,
    notes: ['large-sideways.jpg was scaled down from 3000 × 1500 to 1000 × 2000 pixels.'],
  })
  expect(await read('meter.jpg')).toMatchObject({ images: [{ name: 'meter.jpg', dataUrl: JPEG }] })
  expect(await attach('meter.heic')).toMatchObject({ kind: 'image', dataUrl: JPEG })
  expect(await read('two-pages.tif')).toMatchObject({
    images: [{ dataUrl: PNG }],
    notes: ['two-pages.tif has 2 frames or pages, and only the first is shown.'],
  })
})

test('a long document can be read on to its end, or searched', async () => {
  const { read } = await startReading()
  const pdf = makePdf(120)
  const first = await read('long.pdf', pdf)
  expect(first.notes).toEqual([expect.stringContaining('long.pdf is too long for one result')])
  const [mark, offset] = /\n\[Cut: .* offset (\d+).*\]$/.exec(first.text)!
  const whole = first.text.replace(mark, '') + (await read('long.pdf', pdf, { offset })).text
  expect(whole.match(/^This is a line of text on page \d+\.$/gm)).toHaveLength(120 * 30)
  expect((await read('long.pdf', pdf, { find: 'ON PAGE 117.' })).text).toMatch(
    /\[Offset \d+, Page 117\]\n.*\nThis is a line of text on page 117/,
  )
  expect((await read('long.pdf', pdf, { find: 'a (b' })).text).toBe('"a (b" is not in the text.')
})

test('Markdown and its maths arrive as written', async () => {
  const { attach } = await startReading()
  expect(await attach('maths.md')).toMatchObject({ text: sample('maths.md').toString() })
})

test('a mail gives its headers, its body in any encoding, and its attachments', async () => {
  const { attach } = await startReading()
  const part = (type: string, name: string, bytes: Buffer) =>
    `--b\nContent-Type: ${type}\nContent-Disposition: attachment; filename="${name}"\nContent-Transfer-Encoding: base64\n\n${bytes.toString('base64')}`
  const head =
    'From: =?iso-8859-1?Q?Zo=EB?= <zoe@shop.example>\nTo: me@home.example\nDate: Mon, 4 Jan 2027 23:30:00 -0500\nSubject: Invoice'
  const earlier =
    'From: me@home.example\nSubject: Order\nContent-Type: text/html\n\n<table><tr><td>Lamp<td>2</table>'
  const mail = lines(
    head,
    'Content-Type: multipart/mixed; boundary=b',
    '',
    '--b\nContent-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: 8bit\n\nGrüße, £5 is due.',
    part('application/octet-stream', 'claim.pdf', sample('form.pdf')),
    part('image/jpeg', 'meter.jpg', sample('meter.jpg')),
    part('text/csv', 'list.csv', Buffer.from('Köln,1')),
    part('message/rfc822', 'order.eml', Buffer.from(earlier)),
    part('application/msword', 'old.doc', Buffer.alloc(8)),
    '--b--',
  )
  const refusal = 'Not read: old.doc cannot be read. Save it as docx or PDF.'
  for (const lineEnd of ['\n', '\r\n']) {
    expect(await attach('a.eml', Buffer.from(mail.replaceAll('\n', lineEnd), 'latin1'))).toEqual({
      kind: 'text',
      name: 'a.eml',
      text: paragraphs(
        head.replace('=?iso-8859-1?Q?Zo=EB?=', 'Zoë'),
        'Grüße, £5 is due.',
        '[Attachment: claim.pdf]\nExpense claim\n\nAmount claimed: | [318.40 EUR]',
        '[Attachment: meter.jpg]\n[Image 1: meter.jpg]',
        '[Attachment: list.csv]\nKöln,1',
        '[Attachment: order.eml]\nFrom: me@home.example\nSubject: Order\n\nLamp | 2',
        `[Attachment: old.doc]\n[${refusal}]`,
      ),
      images: [{ name: 'Image 1 of a.eml', dataUrl: JPEG }],
      notes: [`a.eml: ${refusal}`],
    })
  }
})

test('a negative number keeps its sign, a chart its dates, and hidden text its mark', async () => {
  const { read } = await startReading()
  const red = await edited('xlsxwriter-budget.xlsx', {
    'xl/styles.xml': () =>
      '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.00;[Red]0.00"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>',
    'xl/worksheets/sheet1.xml': () =>
      '<worksheet><sheetData><row><c><v>5</v></c><c><v>-5</v></c></row></sheetData></worksheet>',
  })
  expect((await read('red.xlsx', red)).text).toContain('5.00 | 5.00 (-5)')

  const deck = await JSZip.loadAsync(sample('libreoffice-plan.pptx'))
  const dated = await edited('libreoffice-plan.pptx', {
    [deck.file(/charts\/chart\d+\.xml$/)[0]!.name]: (xml) =>
      xml.replace(
        /<c:cat>.*?<\/c:cat>/gs,
        '<c:cat><c:formatCode>m/d/yy</c:formatCode><c:pt idx="0"><c:v>46388</c:v></c:pt></c:cat>',
      ),
  })
  expect((await read('dated.pptx', dated)).text).toContain('"" | 2027-01-01')

  const hidden = await edited('clauses.docx', {
    'word/document.xml': (xml) =>
      xml.replace('</w:p>', '<w:r><w:rPr><w:vanish/></w:rPr><w:t>900</w:t></w:r>$&'),
  })
  expect((await read('hidden.docx', hidden)).text).toContain('[Hidden: 900]')
})

test('a watch sees that a picture was replaced, and says that it does not show it', async () => {
  const { watch } = await startReading()
  const zip = await JSZip.loadAsync(sample('scanned.docx'))
  const save = async () => watch('scan.docx', await zip.generateAsync({ type: 'nodebuffer' }))
  const first = await watch('scan.docx', sample('scanned.docx'))
  expect(first.notes).toEqual([expect.stringContaining('Not shown: 1 of its 1 picture')])
  expect((await save()).text).toBe(first.text)
  zip.file(zip.file(/media\//)[0]!.name, sample('meter.jpg'))
  expect((await save()).text).not.toBe(first.text)

  const captioned = async (pixel: string) => {
    // As long as the line that it replaces, so that the file's index stays right.
    const picture = `ET q 500 0 0 500 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID ${pixel} EI Q BT`
    const pdf = makePdf(1, 3)
      .toString()
      .replace(/(\(This[^']*' ){2}/, (two) => picture.padEnd(two.length))
    return (await watch('figure.pdf', pdf)).text
  }
  expect(await captioned('a')).toContain('with its pictures, checksum')
  expect(await captioned('a')).not.toBe(await captioned('z'))
})
