// Grants as people and models type them. A grant is matched exactly, so a near miss would do nothing.
import type { Grant } from '../schema'
import { InputError } from '../util/errors'
import { parseRecipientGrant, SEND_MAIL } from './mail'

const COMMAND_START = /(?<=^|[,\n])\s*(run_)?command:/
const GRANT_AFTER_COMMAND =
  /[,\n]\s*((?:run_command|fetch_url|http_request|append_row|(?:write|edit|move)_file|(?:send|draft)_mail)(?=\s*(?:[,\n]|$))|(?:run_command|fetch_url|http_request|secret|(?:read|send)_mail):)/

/** An item may hold several grants, separated by commas. A command runs to the end of its item. */
export const parseGrants = (items: string[]): Grant[] => [
  ...new Set(items.flatMap(grantsIn).map(parseGrant).filter(Boolean)),
]

function grantsIn(item: string): string[] {
  const start = item.search(COMMAND_START)
  if (start < 0) return item.split(/[,\n]/)
  const command = item.slice(start).trim()
  const [, next] = GRANT_AFTER_COMMAND.exec(command) ?? []
  if (next)
    throw new InputError(
      `"${next}" would be read as part of the command before it. Give each command in an --allow, or a list item, of its own.`,
    )
  return [...item.slice(0, start).split(/[,\n]/), command]
}

export function parseGrant(text: string): Grant {
  const [, kind, rest] =
    /^((?:run_)?command|fetch_url|http_request|secret|(?:read|send)_mail):\s*(.*)$/s.exec(
      text.trim(),
    ) ?? []
  if (kind === undefined) return text.trim()
  if (!rest) throw new InputError(`Something must follow "${kind}:".`)
  if (kind === SEND_MAIL) return parseRecipientGrant(rest)
  return `${kind}:${kind === 'fetch_url' || kind === 'http_request' ? hostIn(rest) : rest}`
}

function hostIn(text: string): string {
  const address = /^https?:\/\//i.test(text) ? text : `https://${text}`
  const url = URL.canParse(address) ? new URL(address) : undefined
  if (!url || !/^[\w.:[\]-]+$/.test(url.host))
    throw new InputError(
      `"${text}" is not a host. Give it in full and with no wildcard, such as api.example.com.`,
    )
  // Whoever names a path would take the grant to be narrower than it is.
  if (url.href !== `${url.origin}/`)
    throw new InputError(`A grant covers a whole host. Write only ${url.host} after the colon.`)
  return url.host
}
