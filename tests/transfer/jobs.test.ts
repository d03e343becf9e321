import { execFileSync } from 'node:child_process'
import { readFileSync, realpathSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { callHost } from '@core/api/client'
import { draftOfTask } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { transact } from '@core/store/transact'
import { planImport } from '@core/transfer/import'
import { openShell } from '../cli/shell'
import { emptyProfile } from './profile'

const CRONTAB = readFileSync('tests/transfer/crontab.txt', 'utf8')
const OPENCLAW = readFileSync('tests/transfer/openclaw-jobs.json', 'utf8')
const PATH = 'export PATH=/usr/local/bin:/usr/bin:/bin; '

async function imported(text: string) {
  const profile = await emptyProfile()
  const { items, differences, notes } = await profile.load(text)
  const rows = await profile.rows('tasks')
  const tasks = items.map(({ name }) => rows.find((task) => task.name === name)!)
  return { ...profile, tasks, differences, notes }
}

const outputOf = (command = '') => execFileSync('bash', ['-c', command], { encoding: 'utf8' })
const cron = (expression: string) => ({ kind: 'cron', expression })

describe('a crontab', () => {
  test.each([
    ['as cron keeps it', CRONTAB],
    ['as Windows saves it', `\uFEFF${CRONTAB.replaceAll('\n', ' \r\n')}`],
  ])('%s becomes command tasks that are switched off', async (_, text) => {
    const { tasks, differences } = await imported(text)
    expect(tasks).toMatchObject([
      { command: '~/bin/sync-notes >/dev/null 2>&1', schedule: cron('*/15 * * * *') },
      {
        name: 'Back up the documents',
        command: `${PATH}restic backup Documents --tag "$(date +%F)"`,
        schedule: cron('30 2 * * mon-fri'),
        notify: 'always',
      },
      { name: "Clean the café's cache", schedule: cron('@daily') },
      { schedule: cron('0 9 1 Jan,jul Sun'), timeZone: 'Asia/Tokyo', notify: 'failures' },
      { name: './rotate' },
      { name: './rotate 2' },
    ])
    for (const task of tasks)
      expect(task).toMatchObject({ enabled: false, catchUp: 'skip', deadlineMs: 86_400_000 })
    expect(differences).toEqual([
      expect.stringMatching(/^Line 11: .*not mailed to ops@example.com/),
      expect.stringMatching(/^Line 21: Left out.*@reboot.*start-tunnel/),
      expect.stringMatching(/^Line 25: .*standard input/),
      expect.stringMatching(/^Line 27: Line 26 is the same/),
    ])
  })

  test.each([
    ["* * * * * cat%one%it's 100\\% $HOME", "one\nit's 100% $HOME\n"],
    ['* * * * * cat; echo end # a remark%one%', 'one\nend\n'],
    ['A = "x; $(y) \'z\' "\n* * * * * echo "[$A]"', "[x; $(y) 'z' ]\n"],
    ['A=1\nA=2\n@hourly echo $A\nA=3', '2\n'],
    ['HOME=/\n@hourly pwd', '/\n'],
    ['SHELL=/bin/dash\n@hourly echo "$0"', '/bin/dash\n'],
  ])('%j does what cron would', async (text, output) => {
    expect(outputOf((await imported(text)).tasks[0]!.command)).toBe(output)
  })

  test.each([
    ['0 0 */2 * 1 job', 'both day fields'],
    ['0 0 5 * * * job', 'six time fields'],
    ['61 0 * * * job', 'not a cron expression'],
    ['0 0 30 2 * job', 'never fires'],
    ['0 0 * * *', 'command is empty'],
    ['0 0 * * * job \\', 'does not join lines'],
    ['export A=1', 'neither a job nor a variable'],
    ['CRON_TZ=Mars\n0 0 * * * job', 'not a time zone'],
  ])('%j is left out with its reason, and the rest comes in', async (line, why) => {
    const { tasks, differences } = await imported(`@daily fine\n${line}`)
    expect(tasks).toMatchObject([{ command: 'fine' }])
    expect(differences).toEqual([expect.stringMatching(`^Line \\d: Left out.*${why}`)])
  })

  test('a step longer than its field, and a random time, become fixed', async () => {
    const { tasks, differences } = await imported('*/90 2~5 */1 * 1 job')
    expect(tasks).toMatchObject([{ schedule: cron('0 2 * * 1') }])
    expect(differences![0]).toMatch(/\*\/90.*2~5/)
  })

  test("a system crontab's user column is no part of the command", async () => {
    const system = await imported('17 * * * * root cd / && ./a\n@daily deploy /srv/b')
    expect(system.tasks.map(({ command }) => command)).toEqual(['cd / && ./a', '/srv/b'])
    expect(system.differences![1]).toContain('as deploy')

    const unsure = await imported('@daily deploy /srv/b')
    expect(unsure.tasks).toMatchObject([{ command: 'deploy /srv/b' }])
    const legend = /"(# m h.*?)"/.exec(unsure.notes[0]!)![1]
    expect((await imported(`${legend}\n@daily deploy /srv/b`)).tasks[0]!.command).toBe('/srv/b')
    const placed = await planImport(unsure, '@daily deploy /srv/c', { path: '/etc/cron.d/c' })
    expect(placed.items).toMatchObject([{ prompt: '/srv/c' }])
  })

  test('importing it again adds nothing and undoes no edit, and replaces no task', async () => {
    const profile = await imported(CRONTAB)
    await saveTask(profile, { ...draftOfTask(profile.tasks[1]!), name: 'Mine', enabled: true })
    await saveTask(profile, {
      ...draftOfTask(profile.tasks[2]!),
      schedule: { kind: 'daily', time: '03:00' },
    })
    const before = await profile.rows('tasks')
    const again = await profile.load(CRONTAB)
    expect(again.notes).toContain('Line 15 is here already, as "Mine".')
    expect(await profile.rows('tasks')).toEqual(before)
    expect((await profile.load('# Mine\n@daily other')).items).toMatchObject([
      { name: 'Mine 2', update: false },
    ])
  })

  test('its commands are withheld until the user agrees', async () => {
    const profile = await emptyProfile()
    const missing = () =>
      callHost(profile.hostFetch, 'POST /api/commands/missing', { permissions: ['command:job'] })
    await profile.load('@daily job', false)
    expect(await profile.rows('tasks')).toMatchObject([{ withheld: ['command:job'] }])
    expect(await missing()).toHaveLength(1)
    await profile.load('@daily job', true)
    const [task, ...others] = await profile.rows('tasks')
    expect([task!.withheld, task!.enabled, others]).toEqual([undefined, false, []])
    expect(await missing()).toEqual([])
  })

  test('it can be piped in, and its commands start in the home folder', async (context) => {
    const shell = await openShell(context)
    const piped = shell.start('import', '-', '--from', 'crontab', '--yes', '--json')
    piped.input.end('# Where\n@daily pwd -P\n@reboot start\n')
    expect(JSON.parse((await piped.ended).stdout)).toMatchObject({
      tasks: 1,
      differences: [expect.stringContaining('Line 3')],
    })
    const { reply } = await shell.json('task', 'run', 'Where')
    expect(reply).toBe(realpathSync(shell.profile.env.HOME!))
    const wrong = await shell.zod('import', shell.write('a.json', OPENCLAW), '--from', 'crontab')
    expect(wrong).toMatchObject({ status: 2, stderr: expect.stringContaining('no job') })
  })
})

describe("OpenClaw's jobs", () => {
  test.each([
    ['its file', OPENCLAW],
    ['JSON5', `// by hand\n${OPENCLAW.replace(/"(\w+)":/g, '$1:').replace(/}\n {2}]/, '},]')}`],
    ['a bare list', JSON.stringify(JSON.parse(OPENCLAW).jobs)],
  ])('come in from %s, with what has no equal named', async (_, text) => {
    const { tasks, differences, load, rows } = await imported(text)
    expect(tasks).toMatchObject([
      {
        name: 'Morning news',
        prompt: 'Sum up the news for the café.',
        schedule: cron('0 7 * * 1-5'),
        timeZone: 'Europe/Lisbon',
        ...{ model: null, effort: 'low', deadlineMs: 300_000, enabled: false },
      },
      { schedule: { at: Date.UTC(2060, 2, 1, 9) }, delivery: { kind: 'kept' } },
      { schedule: { everyMs: 1_800_000 }, notify: 'failures' },
    ])
    expect(outputOf(tasks[2]!.command)).toBe('mail; out in /usr\n')
    expect(differences).toEqual([
      expect.stringMatching(/^"Morning news": .*claude-sonnet-4-5.*whatsapp.*payload.fallbacks\.$/),
      expect.stringMatching(/^"Renew the passport": .*session/),
      expect.stringMatching(/^"Queue depth": .*disabled/),
      expect.stringMatching(/^"Old reminder": Left out.*past/),
      expect.stringMatching(/^"After the build": Left out.*on-exit/),
    ])
    await load(text)
    expect(await rows('tasks')).toHaveLength(3)
  })

  test('keep their model if its provider is here, and their webhook if the user agrees', async () => {
    const profile = await emptyProfile()
    const provider = { id: 'p', name: 'Work', preset: 'anthropic', baseUrl: 'x', models: [] }
    await transact(profile.store, async (tx) => tx.put('providers', provider))
    const job = JSON.parse(OPENCLAW).jobs[0]
    job.delivery = { mode: 'webhook', to: 'http://127.0.0.1:9/done' }
    job.schedule.expr = '30 0 7 * * *'
    await profile.load(JSON.stringify({ jobs: [job] }), false)
    expect(await profile.rows('tasks')).toMatchObject([
      {
        model: { providerId: 'p', model: 'claude-sonnet-4-5' },
        schedule: cron('0 7 * * *'),
        webhook: null,
      },
    ])
    await profile.load(JSON.stringify({ jobs: [job] }), true)
    expect(await profile.rows('tasks')).toMatchObject([{ webhook: { format: 'json' } }])
  })

  test('a file that is cut short is refused with its place', async () => {
    await expect(imported(OPENCLAW.slice(0, 700))).rejects.toThrow(/not valid JSON.* at \d+:\d+/)
  })
})
