import { execFileSync } from 'node:child_process'

function processes() {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], {
    encoding: 'utf8',
  })
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)$/gm)]
    .filter(([, , , state]) => !state!.startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid: Number(pid), parent: Number(parent), command }))
}

/** The ids of the model processes that a Zod process has started, by Node or by Electron. */
export const enginesOf = (zodPid: number) =>
  processes()
    .filter(({ parent, command }) => parent === zodPid && /engine\.js|NodeService/.test(command!))
    .map(({ pid }) => pid)

export const isRunning = (pid: number) => processes().some((each) => each.pid === pid)
