import { Command, CommanderError } from 'commander'
import { InputError, messageOf } from '@core/util/errors'
import { version } from '../../package.json'
import { inline, note } from './output/text'

type Load = () => Promise<{ register(program: Command): void }>

/** Each module with the commands that it adds. Only the one that is asked for is loaded. */
const MODULES: [heading: string, commands: string[], load: Load][] = [
  ['Tasks', ['ask'], () => import('./commands/ask')],
  ['Tasks', ['task'], () => import('./commands/task')],
  ['Tasks', ['harness', 'starter'], () => import('./commands/harness')],
  ['Tasks', ['next', 'upcoming', 'pause', 'resume', 'timers'], () => import('./commands/schedule')],
  ['Tasks', ['channel'], () => import('./commands/channel')],
  ['Runners', ['daemon', 'web'], () => import('./commands/serve')],
  ['Runners', ['pair', 'devices', 'confirm'], () => import('./commands/devices')],
  ['Runners', ['service'], () => import('./commands/service')],
  ['Runs', ['runs', 'run'], () => import('./commands/runs')],
  ['Runs', ['approve', 'reject', 'cancel', 'retry', 'continue'], () => import('./commands/decide')],
  ['Runs', ['request', 'replay', 'example'], () => import('./commands/review')],
  ['Runs', ['undo'], () => import('./commands/undo')],
  ['Tools and cost', ['tools', 'folder', 'mcp'], () => import('./commands/tools')],
  ['Tools and cost', ['command'], () => import('./commands/command')],
  ['Tools and cost', ['web-search'], () => import('./commands/web-search')],
  ['Tools and cost', ['secret'], () => import('./commands/secret')],
  ['Tools and cost', ['mail'], () => import('./commands/mail')],
  ['Tools and cost', ['skill'], () => import('./commands/skill')],
  ['Tools and cost', ['model'], () => import('./commands/model')],
  ['Tools and cost', ['usage', 'budget'], () => import('./commands/usage')],
  ['Profile', ['search', 'sessions', 'settings'], () => import('./commands/profile')],
  ['Profile', ['export', 'import'], () => import('./commands/transfer')],
  ['Profile', ['backup'], () => import('./commands/backup')],
  ['Profile', ['doctor'], () => import('./commands/doctor')],
]

const ABOUT = `
Try:
  zod ask "What is 17 * 23?"
  zod task add --name digest --prompt "What is new today?" --when "weekdays at 9am"
  zod daemon

Environment:
  ZOD_HOME                                    the profile's folder
  OPENAI_BASE_URL, OPENAI_API_KEY, ZOD_MODEL  the default model; without one, a demo answers
  ZOD_PROTOCOL                                chat, responses, anthropic or ollama

Exit status: 0 is success, 1 a run that is neither done nor quiet, 2 bad input.`

async function main(args: string[]): Promise<void> {
  const program = new Command('zod')
    .description('Chat with an agent that uses tools, and put it on a schedule.')
    .version(version)
    .option('--json', 'print one JSON value')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      outputError: (text) => note(`zod: ${inline(text).replace(/^error: /, '')}`),
    })
    .addHelpText('after', ABOUT)
    .exitOverride()

  const name = args.find((arg) => !arg.startsWith('-')) ?? ''
  const wanted = MODULES.filter(([, commands]) => commands.includes(name))
  for (const [heading, , load] of wanted.length > 0 ? wanted : MODULES) {
    const { register } = await load()
    register(program.commandsGroup(`${heading}:`))
  }
  await program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' })
}

// The reader has gone, as with `zod runs | head`. What was started still finishes.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

main(process.argv.slice(2)).catch((error: unknown) => {
  if (error instanceof CommanderError) return void (process.exitCode = error.exitCode && 2)
  note(`zod: ${inline(messageOf(error))}`)
  if (process.env.ZOD_DEBUG) console.error(error)
  process.exitCode = error instanceof InputError ? 2 : 1
})
