import MailComposer from 'nodemailer/lib/mail-composer'
import { isMailAddress } from '@core/policy/mail'
import { InputError } from '@core/util/errors'
import { createMailAccounts } from '../mail/accounts'
import { ownHeaders, ownMessageId } from '../mail/loops'
import { cannotSend, submit } from '../mail/smtp'
import { titleOf } from './content'
import type { ChannelKind } from './kind'
import { htmlOf, textOf } from './mail-body'

const SEND_WITHIN_MS = 40_000

export const mail: ChannelKind<{ account: string; address: string }> = {
  async setUp(input, { context }) {
    const { name: account, smtp } = createMailAccounts(context).find(input.account?.trim() ?? '')
    if (!smtp) throw cannotSend(account)
    const typed = input.address?.trim() ?? ''
    const address = /^[^<>@,]*<(.+)>$/.exec(typed)?.[1] ?? typed.replace(/^mailto:/i, '')
    if (!isMailAddress(address))
      throw new InputError(`"${typed}" is not one mail address.`, 'address')
    return { address, config: { account, address } }
  },
  partsOf: (message, { id, config, context }) => [
    async () => {
      const login = await createMailAccounts(context).open(config.account)
      const composer = new MailComposer({
        from: { name: 'Zod', address: login.address },
        to: config.address,
        subject: titleOf(message) || 'Zod',
        text: textOf(message),
        html: htmlOf(message),
        // If an answer is lost, the mail is sent again. With these two the same, readers show it once.
        messageId: ownMessageId(`${id}/${message.key}`, login.address),
        date: new Date(message.createdAt),
        headers: ownHeaders(false),
        newline: 'windows',
      })
      const source = await composer.compile().build()
      await submit(login, [config.address], source, AbortSignal.timeout(SEND_WITHIN_MS))
    },
  ],
}
