import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { expect, test } from 'vitest'
import { allowFolder } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { rowAddition, textAddition } from '@host/tools/csv'
import { tempFolder } from '../support/folder'
import { startHost } from './support'

const never = new AbortController().signal
const ROW = { name: 'Acme, "the" Inc.', total: -5.5 }

function fileWith(content: string | Buffer, name = 'a.csv') {
  const path = join(tempFolder(), name)
  writeFileSync(path, content)
  return path
}

test.each([
  ['', 'name,total\n"Acme, ""the"" Inc.",-5.5\n'],
  ['\uFEFFTotal,Note, Name \r\n1,x,y', '\r\n-5.5,,"Acme, ""the"" Inc."\r\n'],
  ['sep=;\nInvoices\n\n"name";"total"\nx;1,50\n', '"Acme, ""the"" Inc.";-5,5\n'],
  ['total\tname\r', '-5.5\t"Acme, ""the"" Inc."\r'],
])('a row follows its file (%#)', async (before, added) => {
  expect(`${(await rowAddition(fileWith(before), ROW)).bytes}`).toBe(added)
})

test('a UTF-16 file stays UTF-16', async () => {
  const path = fileWith(Buffer.from('\uFEFFname\ttotal\r\n', 'utf16le'))
  const { bytes } = await rowAddition(path, { name: 'Zoë' })
  expect(bytes.toString('utf16le')).toBe('Zoë\t\r\n')
})

test('a cell that starts like a formula stays text, and a negative number a number', async () => {
  const cells = ['=1+1', '+1', '-1+1', '@A1', ' =A1', '\tx', 'a;=A1', 'two\nlines', '-5', -5]
  const row = Object.fromEntries(cells.map((cell, index) => [`=${index}`, cell]))
  const path = fileWith((await rowAddition(fileWith(''), row)).bytes)
  const { text } = await rowAddition(path, row)
  expect(text).toBe(`'=1+1,'+1,'-1+1,'@A1,' =A1,'\tx,"a;=A1","two\nlines",-5,-5\n`)
  expect(readFileSync(path, 'utf8')).toMatch(/^'=0,'=1,/)
})

test.each([
  ['name,sum\n', 'has no column "total". Its columns are: name, sum.'],
  ['name,total,Total\n', 'two columns named "total"'],
  ['name,total\n"open,1\n', 'a quote that is never closed'],
  [Buffer.from('name,total\nZoë,1\n', 'latin1'), 'Save it as "CSV UTF-8"'],
])('a row that does not belong is refused (%#)', async (before, message) => {
  await expect(rowAddition(fileWith(before), ROW)).rejects.toThrow(message)
})

test('text that is appended to a CSV file becomes whole rows of it', async () => {
  const path = fileWith('name,total\r\nx,1')
  expect(`${(await textAddition(path, 'y,-2\n')).bytes}`).toBe('\r\ny,-2\r\n')
  expect(`${(await textAddition(path, '\ny,2')).bytes}`).toBe('\r\ny,2')
  const { bytes, notes } = await textAddition(path, '=A1,2\n')
  expect([`${bytes}`, notes]).toEqual(["\r\n'=A1,2\r\n", [expect.stringContaining('formula')]])
  await expect(textAddition(path, '=A1,2\n"open,3\n')).rejects.toThrow('never closed')
  expect(`${(await textAddition(fileWith(''), 'a;b\nx;=A1\n')).bytes}`).toBe("a;b\nx;'=A1\n")
})

test.each([
  ['a,b\n', 'Totals,1,2\n', ['has 3 cells']],
  ['a;b\n1,5;2\n', '# Monday, 5 May\n', ['by ";"']],
  ['a,b,c,d\n', '+1.5%,-3.2%,-,+49 30 1234\n', []],
  ['a,b\nx,', '1\n', []],
  ['a,b\nx', ',1\n', []],
])('text that may be meant is appended as it is (%#)', async (before, content, said) => {
  const { bytes, notes } = await textAddition(fileWith(before), content)
  expect([`${bytes}`, notes]).toEqual([content, said.map((it) => expect.stringContaining(it))])
})

test('runs that append at once lose no row, and Undo takes back only a run that came last', async () => {
  const host = await startHost()
  const path = join(await allowFolder(host.fetch, tempFolder()), 'new', 'a.csv')
  const access = { grants: ['append_row'], folders: [] }
  const append = (n: number) =>
    host.tools.call(
      {
        ...{ name: 'append_row', arguments: { path, row: { n } }, access },
        ...{ key: `key${n}`, step: { runId: `run${n}`, key: 'main/0/0' } },
      },
      never,
    )
  const rows = () => parse<{ n: number }>(readFileSync(path), { columns: true, cast: true })
  const numbers = Array.from({ length: 30 }, (_, n) => n)
  await Promise.all(numbers.map(append))
  await append(30)
  for (const runId of ['run30', `run${rows()[5]!.n}`])
    await callHost(host.fetch, 'POST /api/undo', { runId })
  expect(rows().toSorted((a, b) => a.n - b.n)).toEqual(numbers.map((n) => ({ n })))

  const isOffered = async (grants: string[]) =>
    (await host.tools.list(null, never, { grants, folders: [] })).tools.some(
      ({ name }) => name === 'append_row',
    )
  expect([await isOffered(['append_row']), await isOffered(['write_file'])]).toEqual([true, false])
})
