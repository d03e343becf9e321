import { join } from 'node:path'
import log from 'electron-log/node.js'

export { log }

export const logFile = (): string => log.transports.file.getFile().path

export function startLog(home: string): void {
  log.transports.file.resolvePathFn = () => join(home, 'logs', 'main.log')
  log.transports.console.level = 'warn'
  // Electron's default is a modal dialog, which would stop every task until somebody closed it.
  process.on('uncaughtException', (error) => log.error(error))
  process.on('unhandledRejection', (error) => log.error(error))
}
