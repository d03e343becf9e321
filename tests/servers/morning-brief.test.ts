import { afterAll, beforeAll, expect, test } from 'vitest'
import { openShell } from '../cli/shell'
import type { Script } from '../support/provider'
import { PASSWORD, startDovecot } from './support/mail'

let dovecot: Awaited<ReturnType<typeof startDovecot>>
beforeAll(async () => void (dovecot = await startDovecot()))
afterAll(() => dovecot.close())

const FEED =
  '<rss version="2.0"><channel><title>News</title><item><title>Heat pumps sell out</title></item></channel></rss>'
const CALENDAR = [
  ...['BEGIN:VCALENDAR', 'VERSION:2.0'],
  ...[
    'BEGIN:VEVENT',
    'UID:1',
    'DTSTART:20200101T093000',
    'RRULE:FREQ=DAILY',
    'SUMMARY:Stand-up',
    'END:VEVENT',
  ],
  ...['BEGIN:VEVENT', 'UID:2', 'DTSTART:20200202T120000', 'SUMMARY:Old lunch', 'END:VEVENT'],
  'END:VCALENDAR',
].join('\r\n')

/** It fetches the feed that it is given, and otherwise repeats what it was told. */
const parrot: Script = ({ prompt, toolNames, toolResults }) =>
  toolNames.includes('fetch_url') && toolResults.length === 0
    ? { toolCalls: [{ name: 'fetch_url', arguments: { url: /http\S+/.exec(prompt)![0] } }] }
    : (toolResults[0] ?? prompt)

test.for([
  ['a model', parrot],
  ['the demo', undefined],
] as const)('%s writes a brief from a feed, a calendar and mail', async ([, script], context) => {
  const shell = await openShell(context, script)
  const feeds = await shell.site((_, response) => response.end(FEED))
  const calendars = await shell.site((_, response) => response.end(CALENDAR))
  const box = dovecot.mailbox()
  await box.deliver({ subject: 'Sign the lease' })
  await box.deliver({ subject: 'Seen before' }, { flags: ['\\Seen'] })
  async function give(input: string, ...args: string[]) {
    const command = shell.start(...args)
    command.input.end(input)
    expect(await command.ended).toMatchObject({ status: 0 })
  }
  await give(`${calendars}/private-4f9a1c77/basic.ics`, 'secret', 'set', 'FAMILY')
  await give(PASSWORD, 'mail', 'add', 'work', '--imap', box.url)

  await shell.json(
    'starter',
    'add',
    'morning-brief',
    feeds,
    '--calendar',
    'family',
    '--mail',
    'work',
  )
  const { status, reply } = await shell.json('task', 'run', 'Morning brief')
  expect(status).toBe('done')
  for (const text of ['Heat pumps', 'Stand-up', 'Sign the lease']) expect(reply).toContain(text)
  expect(reply).not.toMatch(/Old lunch|Seen before/)
  expect(JSON.stringify(shell.provider.requests)).not.toContain('4f9a1c77')
})
