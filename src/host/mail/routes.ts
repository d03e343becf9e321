import { z } from 'zod'
import { DRAFT_MAIL, MAIL_READING_TOOLS, SEND_MAIL } from '@core/policy/mail'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import type { DocumentReader } from '../readers/read'
import type { MailTools, Tool } from '../tools/tool'
import { checkLogin, createMailAccounts, type MailLogin } from './accounts'
import { saveStartMark } from './start-marks'

const Named = z.object({ name: z.string() })
const Account = Named.extend({
  password: z.string(),
  imap: z.string(),
  smtp: z.string().nullish(),
  address: z.string().optional(),
  test: z.boolean(),
})

const Watched = z.object({
  taskId: z.string(),
  account: z.string(),
  mailbox: z.string().optional(),
})
/** Saving a task does not wait longer for its mail server. */
const MARK_WITHIN_MS = 5_000

const TOOL_NAMES = [...MAIL_READING_TOOLS, DRAFT_MAIL, SEND_MAIL]

/** Returns the tools, which load on first use. */
export function serveMail(
  router: Router,
  context: HostContext,
  documents: DocumentReader,
): MailTools {
  const { home } = context
  const accounts = createMailAccounts(context)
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
  serve(router, 'POST /api/mail/mark', Watched, async ({ taskId, account, mailbox }) => {
    try {
      const login = await accounts.open(account)
      const { openFolder, withImap } = await import('./imap')
      const signal = AbortSignal.timeout(MARK_WITHIN_MS)
      const found = await withImap(login, signal, (client) => openFolder(client, mailbox))
      const { uidValidity, uidNext } = found
      saveStartMark(home, { taskId, at: Date.now(), uidValidity: String(uidValidity), uidNext })
    } catch (error) {
      const field = error instanceof InputError && error.field
      if (field === 'mailAccount' || field === 'mailbox')
        return { message: messageOf(error), field }
      // The listener reports any other trouble, and can start by the messages' dates.
    }
    return null
  })
  serve(router, 'POST /api/mail/remove', Named, ({ name }) =>
    accounts.remove(name).then(accounts.list),
  )

  let tools: Promise<Tool[]> | undefined
  return async (only) => {
    const isWanted = only?.some((name) => TOOL_NAMES.includes(name)) ?? accounts.list().length > 0
    if (!isWanted) return []
    return (tools ??= import('./tools').then(({ mailTools }) => mailTools(accounts, documents)))
  }
}

/** Logs in to both servers, sends nothing, and returns what failed. */
async function tryServers(login: MailLogin, signal: AbortSignal): Promise<unknown[]> {
  const [{ openFolder, withImap }, { testSmtp }] = await Promise.all([
    import('./imap'),
    import('./smtp'),
  ])
  const outcomes = await Promise.allSettled([
    withImap(login, signal, (client) => openFolder(client)),
    login.smtp && testSmtp(login, signal),
  ])
  signal.throwIfAborted()
  return outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []))
}
