import { z } from 'zod'
import { InputError, messageOf } from '@core/util/errors'
import { serve, type Router } from '../base/serve'
import { checkLogin, type MailAccounts, type MailLogin } from './accounts'

const Named = z.object({ name: z.string() })
const Account = Named.extend({
  password: z.string(),
  imap: z.string(),
  smtp: z.string().nullish(),
  address: z.string().optional(),
  test: z.boolean(),
})

export function serveMail(router: Router, accounts: MailAccounts): void {
  serve(router, 'GET /api/mail', null, accounts.list)
  serve(router, 'POST /api/mail/add', Account, async ({ test, ...input }, { signal }) => {
    const login = checkLogin(input)
    const failures = test ? await tryServers(login, signal) : []
    // A server that is down may come back, but a wrong password must not replace a right one.
    const refusal = failures.find((failure) => failure instanceof InputError)
    if (refusal) throw refusal
    await accounts.save(login)
    return { account: accounts.find(login.name), problems: failures.map(messageOf) }
  })
  serve(router, 'POST /api/mail/test', Named, async ({ name }, { signal }) => {
    const login = await accounts.open(name)
    return { problems: (await tryServers(login, signal)).map(messageOf) }
  })
  serve(router, 'POST /api/mail/remove', Named, ({ name }) =>
    accounts.remove(name).then(accounts.list),
  )
}

/** Logs in to both servers, sends nothing, and returns what failed. */
async function tryServers(login: MailLogin, signal: AbortSignal): Promise<unknown[]> {
  const [{ openFolder, withImap }, { testSmtp }] = await Promise.all([
    import('./imap'),
    import('./smtp'),
  ])
  const outcomes = await Promise.allSettled([
    withImap(login, signal, (client) => openFolder(client)),
    login.smtp && testSmtp(login),
  ])
  signal.throwIfAborted()
  return outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []))
}
