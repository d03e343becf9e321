import { existsSync } from 'node:fs'
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio'
import { InputError } from '@core/util/errors'
import { searchPath, startTree, type ProcessTree } from '../base/process-tree'
import type { Command } from './launch'

export async function startServer(
  launch: Command,
  hostEnv: NodeJS.ProcessEnv,
): Promise<ProcessTree> {
  const { command, args, cwd } = launch
  if (cwd && !existsSync(cwd)) throw new InputError(`Its folder ${cwd} does not exist.`)
  const env = { ...getDefaultEnvironment(), PATH: await searchPath(hostEnv), ...launch.env }
  const tree = await startTree({ command, args, cwd, env }).catch(
    (error: NodeJS.ErrnoException) => {
      const advice = command.includes(' ')
        ? 'Its arguments belong under "args".'
        : 'Install it, or give its full path.'
      throw error.code === 'ENOENT'
        ? new InputError(`The command ${command} was not found. ${advice}`)
        : error
    },
  )
  // A server may have opened something that the user still needs, such as a browser.
  return { ...tree, end: () => tree.end({ spareDaemons: true }) }
}
