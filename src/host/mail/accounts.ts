import { join } from 'node:path'
import { z } from 'zod'
import { isMailAddress } from '@core/policy/mail'
import type { MailAccount, MailAccountInput } from '@core/schema/mail'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { jsonFile } from '../base/json-file'
import { isLoopback, parseServer, serverUrl, type Server } from './servers'

export interface MailLogin extends MailAccount {
  password: string
}

export interface MailAccounts {
  list(): MailAccount[]
  /** Throws if there is no such account. */
  find(name: string): MailAccount
  open(name: string): Promise<MailLogin>
  /** Changes each time that the account is saved. */
  version(name: string): number | undefined
  /** Always takes the password, so that whoever lacks it cannot send it to another server. */
  save(input: MailAccountInput): Promise<void>
  remove(name: string): Promise<void>
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@+-]{0,63}$/u
const MAX_PASSWORD_LENGTH = 1_000
export const HOW_TO_ADD = 'Add one in Settings → Mail, or with `zod mail add`.'

const Entry = z.object({
  name: z.string(),
  address: z.string(),
  imap: z.string(),
  smtp: z.string().nullable(),
  savedAt: z.number(),
})

/** It keeps no state, so make one as needed. */
export function createMailAccounts({
  home,
  secrets,
}: Pick<HostContext, 'home' | 'secrets'>): MailAccounts {
  // Only for listing without the keyring. The servers that count are sealed with the password.
  const index = jsonFile(
    join(home, 'secrets', 'mail.json'),
    z.object({ all: z.array(Entry).default([]) }),
  )
  const keyOf = (name: string): string => `mail:${name}`
  const list = (): MailAccount[] => index.read().all.map(({ savedAt, ...account }) => account)

  function missing(name: string): InputError {
    const names = list().map((each) => each.name)
    const known = names.length > 0 ? `These exist: ${names.join(', ')}.` : HOW_TO_ADD
    return new InputError(`There is no mail account named "${name}". ${known}`, 'mailAccount')
  }

  function find(name: string): MailAccount {
    const account = list().find((each) => each.name === name)
    if (!account) throw missing(name)
    return account
  }

  return {
    list,
    find,
    version: (name) => index.read().all.find((each) => each.name === name)?.savedAt,
    async open(name) {
      const sealed = await secrets.get(keyOf(name))
      if (sealed === undefined) throw missing(name)
      return JSON.parse(sealed) as MailLogin
    },
    async save(input) {
      const login = checkLogin(input)
      const { password, ...account } = login
      await secrets.set(keyOf(login.name), JSON.stringify(login))
      index.update((file) => {
        const others = file.all.filter(({ name }) => name !== login.name)
        file.all = [...others, { ...account, savedAt: Date.now() }]
        file.all.sort((a, b) => a.name.localeCompare(b.name))
      })
    },
    async remove(name) {
      find(name)
      await secrets.set(keyOf(name), null)
      index.update((file) => (file.all = file.all.filter((each) => each.name !== name)))
    },
  }
}

/** Fills in what was left out: each of the address and the user names can stand for the others. */
export function checkLogin(input: MailAccountInput): MailLogin {
  const name = input.name.trim()
  if (!NAME.test(name))
    throw new InputError(
      'An account\'s name is one word of up to 64 letters, digits, ".", "_" and "-", such as work.',
      'name',
    )
  const given = input.address?.trim()
  if (given && !isMailAddress(given))
    throw new InputError(`"${given}" is not a mail address.`, 'address')
  const imap = parseServer('imap', input.imap)
  const smtp = input.smtp?.trim() ? parseServer('smtp', input.smtp) : null
  const user = imap.user || given
  if (!user)
    throw new InputError(
      `Give the account's mail address, or a user name as in imaps://USER@${imap.host}.`,
      'address',
    )
  const address = given || [smtp?.user, user].find((each) => each && isMailAddress(each))
  if (!address && smtp && !isLoopback(smtp))
    throw new InputError(
      `The user name ${user} is not a mail address, so give the address to send from (--address).`,
      'address',
    )
  return {
    name,
    address: address || `${user.replace(/[^\w.-]/g, '-')}@localhost`,
    imap: serverUrl({ ...imap, user }),
    smtp: smtp && serverUrl({ ...smtp, user: smtp.user ?? user }),
    password: checkPassword(input.password, imap),
  }
}

function checkPassword(given: string, { host }: Server): string {
  const password = given.trim()
  if (!password) throw new InputError('Give the password.', 'password')
  if (password.length > MAX_PASSWORD_LENGTH || /[\p{Cc}\ufffd]/u.test(password))
    throw new InputError(
      `A password is one line of UTF-8 text, of up to ${MAX_PASSWORD_LENGTH} characters.`,
      'password',
    )
  // Google shows an app password in groups of four, and the spaces are no part of it.
  return host === 'imap.gmail.com' ? password.replace(/\s/g, '') : password
}
