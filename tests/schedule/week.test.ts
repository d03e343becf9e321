import { expect, test } from 'vitest'
import { localZone } from '@core/schedule/zone'
import type { Task } from '@core/schema'
import { newDraft } from '@core/tasks/draft'
import { runsThatDay, weekOf } from '@renderer/activity/week'

const at = (day: number, hour: number) => new Date(2030, 0, day, hour).getTime()

test('the week follows the clock forward, over midnight, and back after a pause', async () => {
  const schedule = { kind: 'cron', expression: '0 9,17 * * *' } as const
  const task = { ...newDraft({ prompt: 'Go', schedule, timeZone: localZone() }), anchorAt: 0 }
  const week = async (now: number, after = now) =>
    (await weekOf([task as Task], now, after)).flatMap(({ entries }) =>
      entries.map((entry) => [entry.firstAt, runsThatDay(entry)]),
    )
  const whole = (...days: number[]) => days.map((day) => [at(day, 9), 2])

  expect(await week(at(1, 8))).toEqual(whole(1, 2, 3, 4, 5, 6, 7))
  expect(await week(at(1, 9))).toEqual([[at(1, 17), 1], ...whole(2, 3, 4, 5, 6, 7)])
  expect(await week(at(1, 23))).toEqual(whole(2, 3, 4, 5, 6, 7))
  expect(await week(at(2, 0))).toEqual(whole(2, 3, 4, 5, 6, 7, 8))
  expect(await week(at(2, 0), at(7, 0))).toEqual(whole(7, 8))
  expect(await week(at(2, 0))).toEqual(whole(2, 3, 4, 5, 6, 7, 8))
})
