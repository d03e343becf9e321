import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { runNow } from '@core/actions/runs'
import { commandLinesWith } from '../support/processes'
import type { Script } from '../support/provider'
import { openShell, until } from './shell'

/** Runs the first line of its prompt, and answers with the result. */
const runsPrompt: Script = ({ prompt, toolResults }) =>
  toolResults[0] ?? {
    toolCalls: [{ name: 'run_command', arguments: { command: prompt.split('\n')[0] } }],
  }

/** A `sleep` that no other test has. */
const nap = (id: number) => `sleep 600.${process.pid}0${id}`
const isNapping = (id: number) =>
  commandLinesWith(nap(id)).some(({ command }) => command === nap(id))

describe.concurrent('commands', () => {
  test('a task can be a command, with no model: its output is the result, and a status above 0 fails it', async (context) => {
    const { json, zod, folder } = await openShell(context)
    const command =
      'echo "[todos] *a*, b"; echo note >&2; test -e ready || { echo not ready; exit 3; }'
    await json('task', 'add', '--name=check', '--command', command, '--daily=9', '--folder=.')
    await json('task', 'add', '--name=count', '--command=wc -l', '--after=check')

    const shown = await json('task', 'show', 'check')
    expect(shown.settings).toMatchObject({ command })
    expect(shown.access).toContainEqual({ id: `command:${command}`, source: 'setting' })
    expect((await json('task', 'run', 'check', '--rehearse')).reply).toContain('was not run')

    const failed = await json('task', 'run', 'check')
    expect(failed).toMatchObject({ status: 'failed', exitStatus: 1, model: null })
    expect(failed.error).toMatch(/^The command ended with exit status 3\. Its last line: not/)

    writeFileSync(join(folder, 'ready'), '')
    const { stdout, stderr } = await zod('retry', failed.id)
    expect(stdout).toBe('[todos] *a*, b\n')
    expect(stderr).toContain('On standard error, the command wrote: note')
    expect((await zod('task', 'edit', 'check', '--prompt=Hi', '--command=true')).status).toBe(2)
  })

  test('a harness step gets the step before on standard input, and never in its command line', async (context) => {
    const hostile = '$(touch pwned); `touch pwned` {{input}}'
    const { json, zod, write, folder } = await openShell(context, () => hostile)
    const file = (command: string) =>
      write(
        'h.yaml',
        `harnesses: [{ name: h, steps: [{ name: a, prompt: Hi }, { name: b, command: '${command}' }] }]`,
      )
    const refused = await zod('import', file('echo {{previous}}'), '--yes')
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('standard input') })

    await zod('import', file('tr a-z A-Z; echo {{.Names}}'), '--yes')
    const run = await json('ask', 'go', '--harness=h', '--folder=.')
    expect(run.reply).toBe(`${hostile.toUpperCase()}\n{{.Names}}`)
    expect(existsSync(join(folder, 'pwned'))).toBe(false)
  })

  test('an import asks about commands, and neither a declined nor a restored one runs unasked', async (context) => {
    const { json, zod, write, profile } = await openShell(context)
    const file = write(
      't.yaml',
      `harnesses: [{ name: h, steps: [{ name: a, prompt: Fix }, { name: b, command: make }] }]
tasks:
  - { name: one, command: echo ran, daily: 9 }
  - { name: two, prompt: Go, harness: h, daily: 9, allow: [edit_file, "run_command:echo a, b"] }`,
    )
    const { stderr } = await zod('import', file)
    expect(stderr).toContain('"one" asks to run `echo ran` with your rights.')
    expect(stderr).toMatch(/"two" asks to .*run `echo a, b`, run `make` .*in effect do anything/)
    async function expectAsks() {
      const run = await json('task', 'run', 'one')
      expect(run.asks).toMatchObject([{ text: 'Run this command with your rights?' }])
      return run.id
    }
    expect((await json('approve', await expectAsks())).reply).toBe('ran')
    await zod('cancel', await expectAsks())

    await zod('import', file, '--yes')
    expect((await json('task', 'run', 'one')).reply).toBe('ran')
    expect(await json('command', 'remove', 'command:make')).toEqual([
      'command:echo ran',
      'run_command:echo a, b',
    ])
    // As on another computer: the tasks are back, and the host's list is not.
    rmSync(join(profile.home, 'commands.json'))
    await json('task', 'edit', 'one', '--daily=10')
    await expectAsks()
  })

  test("the model's command waits for approval of its text, and leaves the sandbox only if the user says so", async (context) => {
    const { json, folder } = await openShell(context, runsPrompt)
    mkdirSync(join(folder, 'work'))
    const command = 'touch ../outside; echo key=$OPENAI_API_KEY.'
    await json('task', 'add', '--name=t', '--prompt', command, '--daily=9', '--folder=work')
    expect((await json('task', 'run', 't', '--rehearse')).neededGrants).toEqual([
      `run_command:${command}`,
    ])

    const first = await json('task', 'run', 't')
    expect(first.asks).toMatchObject([{ arguments: { command }, sandboxed: true }])
    expect((await json('approve', first.id)).reply).toMatch(/Read-only[^]*key=\.$/)
    expect(existsSync(join(folder, 'outside'))).toBe(false)

    const second = await json('task', 'run', 't')
    expect((await json('approve', second.id, '--unsandboxed')).reply).toMatch(/0\.\nkey=\.$/)
    expect(existsSync(join(folder, 'outside'))).toBe(true)

    await json('approve', (await json('task', 'run', 't')).id, '--always')
    expect((await json('task', 'run', 't')).reply).toContain('Read-only')
  })

  test('cancelling from another process ends the whole tree, and a killed daemon does too, then asks', async (context) => {
    const { json, zod, serve, profile, folder } = await openShell(context, runsPrompt)
    mkdirSync(join(folder, 'work'))
    async function start(id: number, flag: string) {
      const command = `echo x >> ran${id}; setsid ${nap(id)} & ${nap(id)}`
      const grant = flag === '--prompt' ? [`--allow=run_command:${command}`] : []
      const task = await json('task', 'add', flag, command, '--daily=9', '--folder=work', ...grant)
      const run = await runNow(profile, task.id)
      await until(() => isNapping(id))
      return run.id
    }
    const daemon = await serve('daemon')
    await zod('cancel', await start(1, '--command'))
    await until(() => commandLinesWith(nap(1)).length === 0)

    const ids = [await start(2, '--command'), await start(3, '--prompt')]
    await daemon.stop('SIGKILL')
    await until(() => [2, 3].flatMap((id) => commandLinesWith(nap(id))).length === 0)
    await serve('daemon')
    const waiting = await until(async () => {
      const runs = (await profile.rows('runs')).filter(
        ({ id, waiting }) => ids.includes(id) && waiting,
      )
      return runs.length === 2 && runs
    })
    expect(waiting.map((run) => run.waiting?.asks[0]?.kind)).toEqual(['unknown', 'unknown'])
    for (const id of ids) expect((await json('approve', id, '--done')).status).toBe('done')
    for (const id of [1, 2, 3])
      expect(readFileSync(join(folder, `work/ran${id}`), 'utf8')).toBe('x\n')
  })
})
