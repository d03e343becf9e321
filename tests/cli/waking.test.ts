import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { DAY_MS, HOUR_MS } from '@core/util/clock'
import { lacksFaketime, movableClock } from '../support/faketime'
import { openShell, until } from './shell'

describe.concurrent('a real daemon', () => {
  test('goes on after a year asleep, and after the clock is set back', async (context) => {
    context.skip(...lacksFaketime)
    const { profile, folder, serve, json } = await openShell(context, () => 'Done.')
    const clock = movableClock(folder)
    Object.assign(profile.env, clock.env)
    const daily = await profile.addTask({
      prompt: 'Daily',
      schedule: { kind: 'every', everyMs: DAY_MS },
    })
    const daemon = await serve('daemon')
    const done = (taskId: string) =>
      until(async () =>
        (await profile.rows('runs')).find((run) => run.taskId === taskId && run.status === 'done'),
      )

    await clock.sleep([daemon.pid], 365 * DAY_MS)
    expect(await done(daily.id)).toMatchObject({ count: 365, runner: 'daemon' })

    await clock.sleep([daemon.pid], -HOUR_MS)
    const added = await json('task', 'add', '--prompt', 'Soon', '--every', '1s')
    expect(await done(added.id)).toMatchObject({ runner: 'daemon' })
    expect(await daemon.stop('SIGTERM')).toMatchObject({ status: 0 })
  })

  test('stops, and names the cure, when its archive is deleted', async (context) => {
    const { profile, serve } = await openShell(context)
    await profile.addTask({ prompt: 'Daily', schedule: { kind: 'every', everyMs: DAY_MS } })
    const daemon = await serve('daemon')
    rmSync(join(profile.home, 'zod.sqlite'))
    const { status, stderr } = await daemon.ended
    expect(status).not.toBe(0)
    expect(stderr).toContain('zod backup restore')
  })

  test('pings the heartbeat, keeps its address secret, and logs an alert of silence', async (context) => {
    const { profile, serve, site, json, zod } = await openShell(context)
    const pings: unknown[] = []
    let status = 200
    const origin = await site((request, response) => {
      pings.push(request.url)
      response.writeHead(status).end()
    })
    expect((await zod('settings', '--heartbeat-every', '1m')).stderr).toContain('no address yet')
    expect((await zod('settings', '--heartbeat', 'example')).stderr).toContain(
      'must start with http',
    )
    expect(
      await json('settings', '--heartbeat', `${origin}/s3cret`, '--heartbeat-every', '1s'),
    ).toMatchObject({
      heartbeat: { host: new URL(origin).host, everyMs: 1_000, last: null },
    })
    await json('task', 'add', '--prompt', 'Rare', '--every', '2h', '--alert-after', '1s')
    expect(pings).toEqual([])

    const daemon = await serve('daemon')
    await until(() => pings.length >= 2)
    expect(pings[0]).toBe('/s3cret')
    expect((await zod('settings')).stdout).toContain('Answered just now')
    status = 404
    await until(async () => (await zod('settings')).stdout.includes('answered with status 404'))
    await until(() => daemon.output.stdout.includes('"Rare": No run has succeeded for 1 second.'))

    const files = readdirSync(profile.home, { withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    )
    const kept = files.map(({ name }) => readFileSync(join(profile.home, name), 'latin1'))
    expect([...kept, daemon.output.stdout, daemon.output.stderr].join().includes('s3cret')).toBe(
      false,
    )
    expect(await json('settings', '--heartbeat', 'none')).toMatchObject({ heartbeat: null })
  })
})
