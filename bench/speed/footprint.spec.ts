import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { test } from '../../tests/e2e/support/fixtures'
import { report, timed } from '../figures'
import {
  commandOf,
  filesWrittenSince,
  launchMs,
  memoryMiB,
  startElectron,
  treeOf,
} from '../processes'
import { addTasks, hourlyTasks } from '../seed'

const EMPTY_APP = 'bench/programs/empty-app.js'

test('waiting in the tray', async ({ profile }) => {
  await addTasks(profile, hourlyTasks(10))
  async function wait(entry: string) {
    const app = startElectron([entry, '--hidden'], profile.env)
    await sleep(90_000)
    const idleSince = Date.now()
    await sleep(30_000)
    const tree = treeOf(app.child.pid!)
    const figures = {
      miB: memoryMiB(tree, 'Pss'),
      renderers: tree.filter((pid) => commandOf(pid).includes('--type=renderer')).length,
      written: filesWrittenSince(profile.home, idleSince),
    }
    await app.stop()
    return figures
  }
  const [empty, zod] = [await wait(EMPTY_APP), await wait('.')]
  report('tray, memory', zod.miB, empty.miB * 1.25, 'MiB', empty.miB)
  report('tray, renderers', zod.renderers, 0, '')
  report(`tray, files written in 30 s ${zod.written.join(' ')}`.trim(), zod.written.length, 0, '')
})

test('launch', async ({ profile }) => {
  await addTasks(profile, hourlyTasks(10))
  const emptyMs = await launchMs(EMPTY_APP, profile.env)
  report('launch to a usable window', await launchMs('.', profile.env), emptyMs * 2, 'ms', emptyMs)
})

test('zod task list', async ({ profile }) => {
  await addTasks(profile, hourlyTasks(10))
  const node = (...args: string[]) =>
    timed(21, () => execFileSync(process.execPath, args, { env: profile.env }))
  const bareMs = await node('-e', '0')
  report('zod task list', await node('bin/zod.js', 'task', 'list'), bareMs * 5, 'ms', bareMs)
})
