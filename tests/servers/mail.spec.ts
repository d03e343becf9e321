import { expectAccessible } from '../e2e/support/axe'
import { openDrawer } from '../e2e/support/drawer'
import { expect, test } from '../e2e/support/fixtures'
import { PASSWORD, startDovecot, startMailpit } from './support/mail'

test('in the app: add an account, start a task on mail, approve its reply, and add a channel', async ({
  app,
  provider,
}) => {
  const [dovecot, mailpit] = await Promise.all([startDovecot(), startMailpit()])
  try {
    const box = dovecot.mailbox('me@example.com')
    await box.deliver({ subject: 'Invoice 6' })
    provider.answer(({ prompt, toolResults }) => {
      const id = /work\/INBOX\/[\d.]+\d/.exec(prompt)?.[0]
      const reply = { reply_to_id: id, text: 'Thank you.\n\nWe will pay it on Friday.' }
      return toolResults[0] ?? { toolCalls: [{ name: 'send_mail', arguments: reply }] }
    })

    await app.evaluate(() => (location.hash = '#/settings/mail'))
    await app.getByRole('button', { name: 'Add account' }).click()
    const dialog = app.getByRole('dialog')
    await dialog.getByLabel('Provider').selectOption('other')
    await dialog.getByLabel('Mail address').fill(box.address)
    await dialog.getByLabel('Password').fill('wrong')
    await dialog.getByLabel('IMAP server').fill(`imap://127.0.0.1:${dovecot.port}`)
    await dialog.getByLabel('SMTP server').fill(mailpit.url)
    await dialog.getByLabel('Name').fill('work')
    await dialog.getByRole('button', { name: 'Test and save' }).click()
    await expect(dialog.getByRole('alert')).toContainText('refused the login of me@example.com')
    await expectAccessible(app)
    await dialog.getByLabel('Password').fill(PASSWORD)
    await dialog.getByRole('button', { name: 'Test and save' }).click()
    await expect(app.getByRole('group', { name: 'work' })).toContainText('Connected')

    const { drawer, begin, mode, field, button } = await openDrawer(app)
    await begin('Thank them')
    await mode('Mail')
    await field('Only if the subject contains').fill('invoice')
    await field('Mailbox').fill('Bills')
    await button(/^Save$/).click()
    await expect(drawer).toContainText('There is no mail folder "Bills"')
    await field('Mailbox').clear()
    await button(/^Save$/).click()
    await expect(drawer).toContainText('When mail about “invoice” arrives in work')

    await box.deliver({ subject: 'Invoice 7' })
    await app.evaluate(() => (location.hash = '#/inbox'))
    const approval = app.getByRole('region', { name: 'Approval' })
    await expect(approval).toContainText(/To: billing@shop.example\s+Subject: Re: Invoice 7/)
    await expect(approval).toContainText('We will pay it on Friday.')
    await approval.getByRole('button', { name: 'Allow once' }).click()
    await expect.poll(mailpit.messages).toMatchObject([{ Subject: 'Re: Invoice 7' }])

    await app.evaluate(() => (location.hash = '#/settings/channels'))
    await app.getByRole('button', { name: 'Add channel' }).click()
    await dialog.getByLabel('Kind').selectOption('mail')
    await expect(dialog.getByLabel('Mail account')).toHaveValue('work')
    await dialog.getByLabel('Send to').fill('me@home.example')
    await dialog.getByRole('button', { name: 'Save and test' }).click()
    await expect
      .poll(mailpit.messages)
      .toMatchObject([{}, { To: [{ Address: 'me@home.example' }] }])
  } finally {
    await Promise.all([dovecot.close(), mailpit.close()])
  }
})
