import { describe, expect, test } from 'vitest'
import { describePermission } from '@core/policy/access'
import { maySendTo } from '@core/policy/mail'
import { parseGrants } from '@core/policy/parse-grants'
import { checkLogin } from '@host/mail/accounts'
import { passesFilters } from '@host/mail/listener'
import { checkLetter } from '@host/mail/write'

const login = (more: object) =>
  checkLogin({ name: 'work', password: 'secret', imap: 'imaps://me@x.example@h.example', ...more })

describe('an account', () => {
  test.each([
    ['imaps://me@x.example@imap.x.example', 'imaps://me@x.example@imap.x.example:993'],
    [' IMAPS://me%40x.example@IMAP.x.example:993/ ', 'imaps://me@x.example@imap.x.example:993'],
    ['imap://me+zod@x.example@imap.x.example/INBOX', 'imap://me+zod@x.example@imap.x.example:143'],
    ['imap://me@imap.x.example:993', 'imaps://me@imap.x.example:993'],
    ['me@x.example@imap.x.example', 'imaps://me@x.example@imap.x.example:993'],
    ['imap://100%@[::1]:1143', 'imap://100%25@[::1]:1143'],
  ])('takes %s', (typed, imap) => {
    const saved = login({ imap: typed })
    expect(saved.imap).toBe(imap)
    expect(checkLogin(saved)).toEqual(saved)
  })

  test.each([
    ['smtps://smtp.x.example', 'smtps://me@x.example@smtp.x.example:465'],
    ['smtp.x.example', 'smtp://me@x.example@smtp.x.example:587'],
    ['smtp.x.example:465', 'smtps://me@x.example@smtp.x.example:465'],
    ['smtp://other@smtp.x.example:25', 'smtp://other@smtp.x.example:25'],
    ['smtp://@relay.lan:25', 'smtp://@relay.lan:25'],
  ])('sends through %s', (typed, smtp) => {
    const saved = login({ smtp: typed })
    expect(saved).toMatchObject({ smtp, address: 'me@x.example' })
    expect(checkLogin(saved)).toEqual(saved)
  })

  test('takes its user name from its address, and a password as an editor saves it', () => {
    const given = { imap: 'imap.gmail.com', address: 'me@gmail.com' }
    expect(login({ ...given, password: '\ufeffabcd efgh\u00a0ijkl mnop\r\n' })).toMatchObject({
      imap: 'imaps://me@gmail.com@imap.gmail.com:993',
      password: 'abcdefghijklmnop',
    })
    expect(login({ password: ' a b \n' }).password).toBe('a b')
  })

  test.each([
    [{ imap: 'imaps://me:hunter2@imap.x.example' }, /^The URL cannot hold a password/],
    [{ imap: 'https://me:hunter2@imap.x.example' }, /^Write the IMAP server as/],
    [{ imap: 'imaps://me@imap.x.example:99999' }, /port/],
    [{ imap: 'imaps://imap.x.example' }, /mail address, or a user name/],
    [{ imap: 'imaps://me@outlook.com@outlook.office365.com' }, /only OAuth/],
    [{ imap: 'imaps://me@imap.x.example', smtp: 'smtp.x.example' }, /--address/],
    [{ smtp: 'imaps://imap.x.example' }, /^Write the SMTP server as/],
    [{ name: 'my work' }, /one word/],
    [{ password: 'one\ntwo' }, /one line/],
    [{ address: 'me' }, /not a mail address/],
  ])('refuses %j', (given, message) => {
    expect(() => login(given)).toThrow(message)
    expect(() => login(given)).not.toThrow(/hunter2/)
  })
})

test('a grant to send covers its addresses and domains, and no look-alike', () => {
  const grants = parseGrants(['send_mail: Ana@Example.com, send_mail:*@team.example'])
  expect(grants.map(describePermission)).toEqual([
    'send mail to ana@example.com',
    'send mail to anyone at team.example',
  ])
  const others = [
    'joana@example.com',
    'ana@example.com.net',
    'bo@steam.example',
    'bo@a.team.example',
  ]
  const covered = ['ANA@example.com', 'bo@team.example']
  expect([...covered, ...others].filter((to) => maySendTo(grants, to))).toEqual(covered)
  expect(() => parseGrants(['send_mail:example.com'])).toThrow('not a mail address')
})

test('a letter has bare addresses and a subject of one line', () => {
  const letter = (more: object) =>
    checkLetter({ to: 'a@x.example', subject: 'Hi', text: 'Hi', ...more })
  expect(letter({ to: '"Lee, Ana" <a@x.example>; b@x.example', cc: 'b@x.example' })).toMatchObject({
    to: ['a@x.example', 'b@x.example'],
    cc: [],
  })
  for (const to of ['Ana', 'a@x.example b@x.example', 'a@x.example\r\nBcc: b@x.example'])
    expect(() => letter({ to })).toThrow('not a list of mail addresses')
  expect(() => letter({ subject: 'Hi\r\nBcc: b@x.example' })).toThrow('one line')
})

test.each([
  [{ from: 'Billing@Shop.example' }, true],
  [{ from: 'Shop <billing@shop.example>' }, true],
  [{ from: 'x@y.example, @shop.example' }, true],
  [{ from: 'bücher', subject: 'INVOICE 7' }, true],
  [{ from: 'ing@shop.example' }, false],
  [{ from: 'boss@work.example' }, false],
  [{ from: '@work.example' }, false],
  [{ from: '@shop.example', subject: 'receipt' }, false],
])('the filters %j give %s', (filters, passes) => {
  const from = [{ name: 'Bücher boss@work.example', address: 'billing@shop.example' }]
  expect(passesFilters(filters, { from, subject: 'Your invoice  7' })).toBe(passes)
})
