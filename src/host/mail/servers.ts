// A mail server's URL, how a connection to it is encrypted, and what its failures mean.
import { NEEDS_OAUTH } from '@core/schema/mail'
import { InputError, messageOf } from '@core/util/errors'
import { oneLine } from '@core/util/text'

type Protocol = 'imap' | 'smtp'

export interface Server {
  protocol: Protocol
  /** TLS from the first byte. Otherwise the connection is upgraded with STARTTLS. */
  secure: boolean
  /** Undefined if the URL names none, and empty for `smtp://@HOST`, which asks for no login. */
  user: string | undefined
  host: string
  port: number
}

const PORTS = { imap: { plain: 143, secure: 993 }, smtp: { plain: 587, secure: 465 } }
// The user name runs to the last "@", since people seldom encode the one in their address.
const SERVER_URL =
  /^(?:(?<scheme>[a-z]+):\/\/)?(?:(?<user>.*)@)?(?<host>\[[\da-f:.]+\]|[\w.-]+)(?::(?<port>\d+))?(?:\/|\/inbox)?$/i
const MICROSOFT = /(^|\.)(outlook|office365)\.com$/

/** No error repeats the text, which may hold a password. */
export function parseServer(protocol: Protocol, text: string): Server {
  const refuse = (why: string): InputError => new InputError(why, protocol)
  const parts = SERVER_URL.exec(text.trim())?.groups
  const scheme = parts?.scheme?.toLowerCase()
  if (!parts?.host || (scheme && scheme !== protocol && scheme !== `${protocol}s`))
    throw refuse(
      `Write the ${protocol.toUpperCase()} server as ${protocol}s://USER@HOST or ${protocol}://USER@HOST:PORT.`,
    )
  if (parts.user?.includes(':'))
    throw refuse('The URL cannot hold a password. Give the password on its own.')
  const host = parts.host.toLowerCase().replace(/^\[|\]$/g, '')
  if (protocol === 'imap' && MICROSOFT.test(host)) throw refuse(NEEDS_OAUTH)

  const ports = PORTS[protocol]
  const given = parts.port === undefined ? undefined : Number(parts.port)
  if (given !== undefined && (given < 1 || given > 65_535))
    throw refuse('A port is a number from 1 to 65535.')
  // Ports 993 and 465 speak only TLS, whatever the scheme says.
  const secure =
    scheme === `${protocol}s` ||
    given === ports.secure ||
    (!scheme && !given && protocol === 'imap')
  const user = parts.user?.replace(/(%[\da-f]{2})+/gi, (encoded) =>
    Buffer.from(encoded.replaceAll('%', ''), 'hex').toString(),
  )
  if (user && /\p{Cc}/u.test(user)) throw refuse('The user name must be one line of text.')
  return { protocol, secure, user, host, port: given ?? (secure ? ports.secure : ports.plain) }
}

const hostAndPort = ({ host, port }: Server): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`

export function serverUrl(server: Server): string {
  const user = (server.user ?? '').replace(/[%:]/g, encodeURIComponent)
  return `${server.protocol}${server.secure ? 's' : ''}://${user}@${hostAndPort(server)}`
}

/**
 * Only here may a password travel unencrypted. Nor is a certificate checked here, since a local
 * bridge signs its own.
 */
export const isLoopback = ({ host }: Server): boolean =>
  /^(localhost|::1|127(\.\d+){3})$/.test(host)

/** The server said no to the user name or the password. Asking again could lock the account. */
export class LoginRefused extends InputError {}

/** The fields that imapflow and nodemailer add to their errors. */
interface LibraryError extends NodeJS.ErrnoException {
  authenticationFailed?: boolean
  tlsFailed?: boolean
  serverResponseCode?: string
  responseText?: string
  responseCode?: number
  response?: unknown
}

/** An `InputError` where the user must change something, and otherwise an error that may pass. */
export function explain(server: Server, password: string, thrown: unknown): Error {
  if (thrown instanceof InputError) return thrown
  const error = thrown as LibraryError
  const where = hostAndPort(server)
  const answer = error.responseText ?? (typeof error.response === 'string' ? error.response : '')
  const said = oneLine((answer || messageOf(error)).replaceAll(password, '[secret]'), 300)
  const isTemporary =
    /^(UNAVAILABLE|LIMIT|INUSE|SERVERBUG)$/.test(error.serverResponseCode ?? '') ||
    /too many (simultaneous )?connections/i.test(answer) ||
    String(error.responseCode).startsWith('4')
  const signs = `${error.code} ${error.message}`

  if (isTemporary) return new Error(`${where} is not available now: ${said}`, { cause: error })
  if (error.authenticationFailed || error.code === 'EAUTH')
    return new LoginRefused(
      `${where} refused the login of ${server.user}: ${said} Most providers want an app password, not your usual one.`,
      'password',
    )
  if (/certificate|CERT_/i.test(signs))
    return new InputError(`The certificate of ${where} is not trusted: ${said}`, server.protocol)
  if (/wrong.version.number|packet.length.too.long/i.test(signs))
    return new InputError(
      `${where} does not start with TLS. Write ${server.protocol}:// in place of ${server.protocol}s://.`,
      server.protocol,
    )
  if (/STARTTLS/.test(error.message))
    return new InputError(
      `${where} offers no encryption, so the password was not sent. Use its TLS port, with ${server.protocol}s://.`,
      server.protocol,
    )
  if (error.responseCode) return new InputError(`${where} refused the mail: ${said}`)
  if (/^(Abort|Timeout)Error$/.test(error.name))
    return new Error(`${where} took too long to answer.`, { cause: error })
  if (answer) return new Error(`${where} answered: ${said}`, { cause: error })
  return new Error(`Could not reach ${where} (${error.syscall ? error.code : said}).`, {
    cause: error,
  })
}
