import { once } from 'node:events'
import { connect } from 'node:net'
import { Readable } from 'node:stream'
import { promisify } from 'node:util'
import SMTPConnection from 'nodemailer/lib/smtp-connection'
import { InputError } from '@core/util/errors'
import { OutcomeUnknown } from '../tools/tool'
import type { MailLogin } from './accounts'
import { explain, isLoopback, parseServer } from './servers'

const CONNECT_MS = 20_000
const SILENCE_MS = 60_000

export const cannotSend = (account: string): InputError =>
  new InputError(`The mail account ${account} has no SMTP server, so it cannot send.`, 'account')

async function withSmtp<T>(
  { name, smtp, password }: MailLogin,
  signal: AbortSignal,
  work: (connection: SMTPConnection) => Promise<T>,
): Promise<T> {
  if (!smtp) throw cannotSend(name)
  const server = parseServer('smtp', smtp)
  const { host, port, secure, user } = server
  // nodemailer's own lookup asks DNS before the hosts file, also for "localhost".
  const socket = connect({ host, port, signal })
  const connection = new SMTPConnection({
    ...{ host, port, secure, connection: socket },
    requireTLS: !!user && !isLoopback(server),
    tls: { rejectUnauthorized: !isLoopback(server) },
    greetingTimeout: CONNECT_MS,
    socketTimeout: SILENCE_MS,
  })
  const failure = new Promise<never>((_, reject) => connection.on('error', reject))

  async function session(): Promise<T> {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) })
    await promisify(connection.connect.bind(connection))()
    if (user && connection.allowsAuth)
      await promisify(connection.login.bind(connection))({ user, pass: password })
    return work(connection)
  }

  try {
    return await Promise.race([session(), failure])
  } catch (error) {
    throw explain(server, password, error)
  } finally {
    connection.close()
    socket.destroy()
  }
}

export const testSmtp = (login: MailLogin, signal: AbortSignal): Promise<void> =>
  withSmtp(login, signal, async () => {})

/**
 * Returns the recipients that the server refused, each with its reason. Throws `OutcomeUnknown` if
 * the message went out and no answer came.
 */
export async function submit(
  login: MailLogin,
  to: string[],
  message: Buffer,
  signal: AbortSignal,
): Promise<string[]> {
  // It is read only once the server has accepted the recipients and asked for the message.
  const body = Readable.from([message])
  try {
    const { rejectedErrors = [] } = await withSmtp(login, signal, (connection) =>
      promisify(connection.send.bind(connection))({ from: login.address, to }, body),
    )
    return rejectedErrors.map(({ recipient, response }) => `${recipient} (${response})`)
  } catch (error) {
    if (error instanceof InputError || !body.readableDidRead) throw error
    const { message: why, cause } = error as Error & { cause?: { responseCode?: number } }
    throw cause?.responseCode ? error : new OutcomeUnknown(why, { cause })
  }
}
