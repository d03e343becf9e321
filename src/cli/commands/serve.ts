import type { Command } from 'commander'
import { InputError } from '@core/util/errors'
import type { DaemonOptions } from '../daemon'

export function register(program: Command): void {
  program
    .command('daemon')
    .description('run tasks until stopped')
    .option('--take-over', 'take the profile from the app that owns it')
    .option('--web', 'also serve the app, to paired devices')
    .option('--port <n>', 'the port for the app and for webhooks', parsePort)
    .option('--listen <address>', 'an IP address to listen on, in place of 127.0.0.1')
    .option('--public-url <url>', 'with --web: the address of the HTTPS proxy in front')
    .option('--private-network', 'with --web: allow plain http, on a network that you trust')
    .action(async (options: DaemonOptions) => {
      await checkDaemonOptions(options)
      await (await import('../daemon')).runDaemon(options)
    })
  program
    .command('web')
    .description('use the app in a browser')
    .option('--port <n>', 'the port on 127.0.0.1', parsePort)
    .option('--no-open', 'only print the address')
    .action(async (options: { port?: number; open: boolean }) =>
      (await import('../web/serve')).serveWeb(options),
    )
}

export async function checkDaemonOptions(options: DaemonOptions): Promise<void> {
  if (options.web) (await import('../server/address')).checkAddress(options)
  else if (options.publicUrl !== undefined || options.privateNetwork)
    throw new InputError('--public-url and --private-network need --web.')
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InputError(`--port: "${text}" is not a port. Use a number up to 65535.`)
}
