// The permissions to read and to send mail.
import type { Grant } from '../schema'
import { InputError } from '../util/errors'

/** The tool, and the permission to search and read every account. */
export const READ_MAIL = 'read_mail'
/** The tool, and the grant to write to anyone. */
export const SEND_MAIL = 'send_mail'
export const DRAFT_MAIL = 'draft_mail'
export const MAIL_READING_TOOLS = ['search_mail', READ_MAIL]

const LOCAL_PART = String.raw`[\p{L}\p{N}!#$%&'*+/=?^_{|}~.-]+`
const DOMAIN = String.raw`[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*`
const ADDRESS = new RegExp(`^${LOCAL_PART}@${DOMAIN}$`, 'u')

export const isMailAddress = (text: string): boolean => text.length <= 254 && ADDRESS.test(text)

export const accountPermission = (account: string): string => `${READ_MAIL}:${account}`

export const isMailReading = (id: string): boolean => id.split(':')[0] === READ_MAIL

export const mayReadMail = (grants: Grant[], account: string): boolean =>
  grants.includes(READ_MAIL) || grants.includes(accountPermission(account))

/** Each recipient is an address, or `@DOMAIN` for everyone there. */
export const recipientGrant = (recipients: string[]): Grant =>
  `${SEND_MAIL}:${recipients.join(' ').toLowerCase()}`

const recipientsIn = (id: string): string[] =>
  id.startsWith(`${SEND_MAIL}:`) ? id.slice(SEND_MAIL.length + 1).split(' ') : []

export function maySendTo(grants: Grant[], address: string): boolean {
  const lower = address.toLowerCase()
  const names = [lower, lower.slice(lower.lastIndexOf('@'))]
  return (
    grants.includes(SEND_MAIL) || grants.flatMap(recipientsIn).some((each) => names.includes(each))
  )
}

/** What people type after `send_mail:`. */
export function parseRecipientGrant(text: string): Grant {
  const recipients = text.split(/\s+/).map((each) => each.replace(/^\*@/, '@'))
  const bad = recipients.find((each) => !isMailAddress(each.replace(/^@/, 'anyone@')))
  if (bad === undefined) return recipientGrant(recipients)
  throw new InputError(
    `"${bad}" is not a mail address. Write ana@example.com, or @example.com for everyone there.`,
  )
}

/** In words that follow "it may". Undefined for a permission that is not about mail. */
export function describeMailPermission(id: string): string | undefined {
  if (id === READ_MAIL) return 'read your mail'
  if (id === SEND_MAIL) return 'send mail to anyone'
  if (id === DRAFT_MAIL) return 'save drafts of mail'
  if (isMailReading(id)) return id.replace(accountPermission(''), 'read the mail of ')
  const recipients = recipientsIn(id).map((each) => each.replace(/^@/, 'anyone at '))
  return recipients.length > 0 ? `send mail to ${recipients.join(' and ')}` : undefined
}
