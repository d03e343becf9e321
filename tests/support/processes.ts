import { execFileSync } from 'node:child_process'

function processes() {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], {
    encoding: 'utf8',
  })
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)$/gm)]
    .filter(([, , , state]) => !state!.startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid: Number(pid), parent: Number(parent), command }))
}

const childrenOf = (zodPid: number, pattern: RegExp) =>
  processes()
    .filter(({ parent, command }) => parent === zodPid && pattern.test(command!))
    .map(({ pid }) => pid)

/** The ids of the model processes that a Zod process has started under Node. */
export const enginesOf = (zodPid: number) => childrenOf(zodPid, /engine\.js/)

/** The ids of the app's engines and job processes, whose command lines are alike. */
export const utilityProcessesOf = (appPid: number) => childrenOf(appPid, /NodeService/)

export const isRunning = (pid: number) => processes().some((each) => each.pid === pid)

export const commandLinesWith = (text: string) =>
  processes().filter(({ command }) => command!.includes(text))
