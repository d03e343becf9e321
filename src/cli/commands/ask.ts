import type { Command } from 'commander'
import { sendChat } from '@core/actions/chat'
import { allowFolder } from '@core/api/calls'
import { allowCommands } from '@core/policy/commands'
import { parseGrants } from '@core/policy/parse-grants'
import { requireSkills } from '@core/tasks/skills'
import { readKnown, skillNames } from '@core/transfer/task-options'
import { findNamed, modelFromSpec, type ModelSpec } from '@core/transfer/values'
import { action, type Cli, type Result } from '../action'
import { fullPath } from '../files'
import { collect, roundsFlag } from '../flags'
import { readAttachments } from '../task-events'

export interface AskOptions extends ModelSpec {
  file?: string[]
  allow?: string[]
  folder?: string[]
  session?: string
  harness?: string
  rounds?: number
  instructions?: string
  skill?: string[]
}

export function register(program: Command): void {
  const command = program
    .command('ask')
    .description('send one message, and stream the answer')
    .argument('<prompt...>', 'the message')
    .option('--harness <name>', 'run this harness, with the message as its input')
  withChatOptions(command).action(action(ask))
}

export const withChatOptions = (command: Command): Command =>
  command
    .option('--file <path>', 'attach a file; - reads standard input (repeatable)', collect)
    .option(
      '--allow <tool>',
      'grant TOOL, SERVER/TOOL, fetch_url:HOST, http_request:HOST or run_command:TEXT (repeatable)',
      collect,
    )
    .option('--folder <dir>', 'allow this folder, and keep this turn to it (repeatable)', collect)
    .option('--rounds <n>', 'how many times the model may call tools, up to 200', roundsFlag)
    .option('--instructions <text>', 'added to the system prompt, for this session')
    .option('--skill <name>', 'load this skill, for this session (repeatable)', collect)
    .option('--session <id>', 'go on in this session')
    .option('--model <model>', 'default: the default model')
    .option('--provider <name>', 'the provider of that model')

export async function ask(cli: Cli, words: string[], options: AskOptions): Promise<Result> {
  const { harnesses, providers } = await readKnown(cli.store)
  const { harness, file = [], allow = [], folder = [] } = options
  const harnessId = harness === undefined ? undefined : findNamed('harness', harnesses, harness).id
  const model = modelFromSpec(options, providers) ?? undefined
  const grants = parseGrants(allow)
  const skills = skillNames(options.skill ?? [])
  await requireSkills(cli.hostFetch, skills)
  const attachments = await readAttachments(cli, file)
  const folders: string[] = []
  for (const path of folder) {
    folders.push(await allowFolder(cli.hostFetch, fullPath(path, process.cwd())))
  }

  await allowCommands(cli.hostFetch, grants)

  const { runToEnd } = await import('../runner')
  const message = { text: words.join(' '), attachments, folders, skills, grants }
  const { session: sessionId, rounds, instructions } = options
  const run = await sendChat(cli, { ...message, sessionId, harnessId, model, rounds, instructions })
  // A harness's steps answer in parallel, which one stream of text cannot show.
  return runToEnd(cli, run, { stream: harnessId === undefined })
}
