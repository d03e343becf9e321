import { text } from 'node:stream/consumers'
import { Argument, type Command } from 'commander'
import { callHost } from '@core/api/client'
import type { SearchChoice } from '@core/api/types'
import { InputError } from '@core/util/errors'
import { action, type Cli, type Result } from '../action'
import { inline } from '../output/text'

const ENGINES = ['searxng', 'brave', 'tavily', 'off'] as const
type Engine = (typeof ENGINES)[number]

export function register(program: Command): void {
  program
    .command('web-search')
    .description('show or choose the search engine; pipe in the key of Brave or Tavily')
    .addArgument(new Argument('[engine]').choices(ENGINES))
    .argument('[url]', 'the address of a SearXNG instance')
    .action(action(choose))
}

async function choose({ hostFetch }: Cli, engine?: Engine, url?: string): Promise<Result> {
  const change = engine && (await changeTo(engine, url))
  const choice = await (change
    ? callHost(hostFetch, 'POST /api/web-search', change)
    : callHost(hostFetch, 'GET /api/web-search'))
  const where = choice.url ? ` at ${choice.url}` : ''
  return {
    json: choice,
    text: () =>
      choice.engine ? inline(`Web search uses ${choice.engine}${where}.`) : 'Web search is off.',
  }
}

async function changeTo(engine: Engine, url?: string): Promise<SearchChoice & { key?: string }> {
  if (engine === 'off') return { engine: null }
  if (engine === 'searxng') {
    if (!url) throw new InputError("Give the instance's address: zod web-search searxng URL")
    return { engine, url }
  }
  // As an argument, the key would show in the shell's history and in the list of processes.
  const key = process.stdin.isTTY || url ? '' : (await text(process.stdin)).trim()
  if (!key) throw new InputError(`Pipe the API key in: zod web-search ${engine} < key.txt`)
  return { engine, key }
}
