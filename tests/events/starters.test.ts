import * as fs from 'node:fs'
import { join } from 'node:path'
import { sign } from '@octokit/webhooks-methods'
import { parse } from 'csv-parse/sync'
import { describe, expect, test, type TestContext } from 'vitest'
import { isOpen } from '@core/schema'
import { openShell, until } from '../cli/shell'
import { makePdf } from '../support/documents'
import { freePort } from '../support/program'
import type { Script } from '../support/provider'

type Shell = Awaited<ReturnType<typeof openShell>>

const endedRuns = (shell: Shell, count: number) =>
  until(async () => {
    const runs = await shell.profile.rows('runs')
    return runs.length >= count && !runs.some(({ status }) => isOpen(status)) && runs
  })

const invoice = (n: number) =>
  makePdf(1, [`Pipes, Taps & "Co" ${n}`, `Invoice ${n}`, 'Date: 2027-01-05', `Total: ${n}.50 EUR`])

/** It knows an invoice only by the text of its PDF. */
const accountant: Script = ({ prompt }) => {
  if (prompt.startsWith('Say in one sentence')) return 'That is a menu.'
  const [, vendor, number, total] = /(Pipes.*\d)\s+Invoice (\d+)[^]*Total: (\S+)/.exec(prompt) ?? []
  const found = { vendor, number, total: Number(total), date: '2027-01-05', currency: 'EUR' }
  const none = { vendor: null, number: null, total: null, date: null, currency: null }
  return JSON.stringify({
    isInvoice: !!vendor,
    label: `Pipes ${number}`,
    ...(vendor ? found : none),
  })
}

async function withInbox(context: TestContext, script?: Script) {
  const shell = await openShell(context, script)
  const at = (name = '') => join(shell.folder, 'inbox', name)
  fs.mkdirSync(at())
  fs.writeFileSync(at('before.pdf'), invoice(99))
  expect(await shell.json('starter', 'add', 'file-invoice', 'inbox')).toMatchObject({ tasks: 1 })
  const rows = (): Record<string, string>[] =>
    parse(fs.readFileSync(at('invoices.csv')), { columns: true, bom: true })
  return { shell, at, rows }
}

describe.concurrent('filing invoices', () => {
  test('30 PDFs, one written slowly and five while Zod is off, give 30 rows and 30 moves', async (context) => {
    // The daemon is stopped during its thirteenth model call, which gets no answer.
    const { shell, at, rows } = await withInbox(context, (request, index) =>
      index === 12 ? { stall: true } : accountant(request, index),
    )
    const numbers = Array.from({ length: 30 }, (_, index) => index + 1)
    const drop = (n: number) =>
      fs.writeFileSync(at(`scan ${n}.${n % 2 ? 'pdf' : 'PDF'}`), invoice(n))
    // Before the first start. Changing the old file's mode gives it a new ctime.
    numbers.slice(0, 2).forEach(drop)
    fs.chmodSync(at('before.pdf'), 0o600)

    const daemon = await shell.serve('daemon')
    const slow = invoice(3)
    fs.writeFileSync(at('slow.pdf'), slow.subarray(0, 300))
    numbers.slice(3, 27).forEach(drop)
    await until(() => shell.provider.requests.length > 0)
    fs.appendFileSync(at('slow.pdf'), slow.subarray(300, 600))
    await until(() => shell.provider.requests.length >= 13)
    fs.appendFileSync(at('slow.pdf'), slow.subarray(600))
    await daemon.stop('SIGTERM')

    for (const n of numbers.slice(27)) {
      const away = join(shell.folder, 'unpacked')
      fs.writeFileSync(away, invoice(n))
      fs.utimesSync(away, new Date('2020-01-01'), new Date('2020-01-01'))
      fs.renameSync(away, at(`old ${n}.pdf`))
    }
    await shell.serve('daemon')
    const runs = await endedRuns(shell, 30)

    context.expect(runs.map(({ status }) => status)).toEqual(Array(30).fill('done'))
    const table = rows().sort((a, b) => Number(a.number) - Number(b.number))
    context.expect(table).toMatchObject(
      numbers.map((n) => ({
        vendor: `Pipes, Taps & "Co" ${n}`,
        number: `${n}`,
        total: `${n}.5`,
      })),
    )
    context.expect(table.map(({ file }) => fs.readFileSync(at(file)))).toEqual(numbers.map(invoice))
    context.expect(fs.readdirSync(at('filed'))).toHaveLength(30)
    context.expect(fs.readdirSync(at()).sort()).toEqual(['before.pdf', 'filed', 'invoices.csv'])
  }, 120_000)

  test.for([
    ['a model', accountant, 'That is a menu.'],
    ['the demo', undefined, 'menu.pdf was not filed'],
  ] as const)(
    '%s files an invoice, and leaves another file alone',
    async ([, script, why], context) => {
      const { shell, at, rows } = await withInbox(context, script)
      fs.writeFileSync(at('bill.pdf'), invoice(7))
      fs.writeFileSync(at('menu.pdf'), makePdf(1, ['Soup 4.50']))
      await shell.serve('daemon')
      const runs = await endedRuns(shell, 2)
      context.expect(runs.map(({ reply }) => reply).join()).toContain(why)
      context
        .expect(rows())
        .toMatchObject([{ number: '7', date: '2027-01-05', total: '7.5', currency: 'EUR' }])
      context.expect(fs.existsSync(at('menu.pdf'))).toBe(true)
    },
  )
})

test.concurrent.for([
  [
    'a model',
    ({ prompt }) =>
      /"Run tests"/.test(prompt) && /fix-login/.test(prompt) ? 'Run tests broke.' : '',
  ],
  ['the demo', undefined],
] as [string, Script?][])(
  '%s triages a failed workflow run, and no other',
  async ([, script], context) => {
    const shell = await openShell(context, script)
    const steps = [{ name: 'Run tests', status: 'completed', conclusion: 'failure', number: 4 }]
    const api = await shell.site((_, response) =>
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ jobs: [{ steps }] })),
    )
    const { hook } = await shell.json('starter', 'add', 'ci-triage')
    const shown = await shell.json(
      'task',
      'grant',
      'Triage a CI failure',
      `fetch_url:${new URL(api).host}`,
    )
    context.expect(JSON.stringify(shown)).not.toContain(hook.secret)
    const port = await freePort()
    await shell.serve('daemon', '--port', `${port}`)

    async function deliver(event: string, action: string, conclusion: string | null) {
      const workflow_run = {
        ...{ id: 7, name: 'CI', head_branch: 'fix-login', status: 'completed', conclusion },
        jobs_url: `${api}/repos/me/app/actions/runs/7/jobs`,
      }
      const body = JSON.stringify({ action, workflow_run, repository: { full_name: 'me/app' } })
      const headers = {
        'content-type': 'application/json',
        'x-github-event': event,
        'x-github-delivery': crypto.randomUUID(),
        'x-hub-signature-256': await sign(hook.secret, body),
      }
      const post = () =>
        fetch(`http://127.0.0.1:${port}${hook.path}`, { method: 'POST', headers, body })
      context.expect((await until(() => post().catch(() => false as const))).ok).toBe(true)
    }
    await deliver('ping', 'completed', 'failure')
    await deliver('workflow_run', 'requested', null)
    await deliver('workflow_run', 'completed', 'success')
    await deliver('workflow_run', 'completed', 'failure')
    context
      .expect(await endedRuns(shell, 1))
      .toMatchObject([{ status: 'done', reply: expect.stringContaining('Run tests') }])
  },
)
