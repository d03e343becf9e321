// A real IMAP server and a real SMTP server.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { ImapFlow } from 'imapflow'
import MailComposer from 'nodemailer/lib/mail-composer'
import { freePort, startProgram } from '../../support/program'

export const PASSWORD = 'pässword 7f3a'

/** Dovecot refuses to keep mail as root, and without root it cannot switch users. */
function dovecotUsers() {
  const idOf = (...args: string[]) => execFileSync('id', args, { encoding: 'utf8' }).trim()
  const user = process.getuid!() === 0 ? 'nobody' : userInfo().username
  return { user, group: idOf('-gn', user), uid: idOf('-u', user), gid: idOf('-g', user) }
}

/** For Dovecot 2.3. Version 2.4 renamed many of these. */
function dovecotConfig(port: number, folder: string, tls?: Certificate & { port: number }) {
  const { user, group, uid, gid } = dovecotUsers()
  return `
    base_dir = ${folder}/run
    state_dir = ${folder}/state
    log_path = /dev/stderr
    protocols = imap
    listen = 127.0.0.1
    ${tls ? `ssl_cert = <${tls.cert}\nssl_key = <${tls.key}` : 'ssl = no'}
    auth_verbose = yes
    auth_failure_delay = 0
    mail_fsync = never
    mail_uid = ${uid}
    mail_gid = ${gid}
    first_valid_uid = 1
    first_valid_gid = 1
    default_login_user = ${user}
    default_internal_user = ${user}
    default_internal_group = ${group}
    disable_plaintext_auth = no
    mail_location = maildir:${folder}/mail/%u
    passdb {\n driver = static\n args = password={PLAIN.b64}${Buffer.from(PASSWORD).toString('base64')}\n }
    service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n }
    service imap-login {\n chroot =\n inet_listener imap {\n port = ${port}\n }\n inet_listener imaps {\n port = ${tls?.port ?? 0}\n }\n }
    namespace inbox {
      inbox = yes
      mailbox "Sent Items" {\n special_use = \\Sent\n auto = create\n }
      mailbox Drafts {\n special_use = \\Drafts\n auto = create\n }
    }
  `
}

type Certificate = { cert: string; key: string }

/** Signs itself. Gives the paths of its two files. */
export function makeCertificate(folder: string, name: string): Certificate {
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')]
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -addext subjectAltName=DNS:${name}`
  execFileSync('openssl', [...args.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' })
  return { cert, key }
}

/** Any user name logs in with `PASSWORD`, so each test can have a mailbox of its own. */
export async function startDovecot(certificate?: Certificate) {
  const tls = certificate && { ...certificate, port: await freePort() }
  const server = await startProgram('dovecot', (port, folder) => {
    chmodSync(folder, 0o755)
    mkdirSync(join(folder, 'mail'))
    chmodSync(join(folder, 'mail'), 0o777)
    writeFileSync(join(folder, 'dovecot.conf'), dovecotConfig(port, folder, tls))
    return { args: ['-F', '-c', join(folder, 'dovecot.conf')] }
  })

  function mailbox(address = `u${crypto.randomUUID().slice(0, 8)}@example.com`) {
    async function use<T>(work: (client: ImapFlow) => Promise<T>) {
      const auth = { user: address, pass: PASSWORD }
      const client = new ImapFlow({ host: '127.0.0.1', port: server.port, auth, logger: false })
      await client.connect()
      return work(client).finally(() => client.logout())
    }
    return {
      address,
      url: `imap://${address}@127.0.0.1:${server.port}`,
      use,
      /** Puts a message into a folder, as if it had arrived `at`. */
      async deliver(
        mail: MailComposer.Options | Buffer,
        { folder = 'INBOX', at, flags }: { folder?: string; at?: Date; flags?: string[] } = {},
      ) {
        const usual = { from: 'Shop <billing@shop.example>', to: address, text: 'Hello.' }
        const source = Buffer.isBuffer(mail)
          ? mail
          : await new MailComposer({ ...usual, ...mail }).compile().build()
        await use((client) => client.append(folder, source, flags, at))
      },
      messages: (folder = 'INBOX') =>
        use(async (client) => {
          const { exists } = await client.mailboxOpen(folder, { readOnly: true })
          return exists ? client.fetchAll('1:*', { flags: true, source: true, envelope: true }) : []
        }),
    }
  }

  return { ...server, tlsPort: tls?.port, mailbox }
}

/** It takes any mail, with no login unless `flags` ask for one. `origin` serves its web pages. */
export async function startMailpit(...flags: string[]) {
  const smtpPort = await freePort()
  const server = await startProgram(
    'mailpit',
    (port, folder) => ({
      args: [
        ...['--listen', `127.0.0.1:${port}`, '--smtp', `127.0.0.1:${smtpPort}`],
        ...[
          '--database',
          join(folder, 'mail.db'),
          '--disable-version-check',
          '--smtp-disable-rdns',
        ],
        ...flags,
      ],
    }),
    { healthPath: '/readyz' },
  )
  const get = (path: string) => fetch(`${server.origin}/api/v1/${path}`)
  return {
    ...server,
    smtpPort,
    url: `smtp://127.0.0.1:${smtpPort}`,
    /** Oldest first, as Mailpit's API gives each, with its source as `raw`. */
    async messages(from = '') {
      const { messages } = (await (await get('messages?limit=1000')).json()) as {
        messages: { ID: string; From: { Address: string } }[]
      }
      const wanted = messages.filter(({ From }) => From.Address.includes(from)).reverse()
      return Promise.all(
        wanted.map(async ({ ID }) => ({
          ...(await (await get(`message/${ID}`)).json()),
          raw: await (await get(`message/${ID}/raw`)).text(),
        })),
      )
    },
  }
}

/** A network between Zod and a server on loopback, which a test can take down. */
export async function startRelay(targetPort: number) {
  const open = new Set<Socket>()
  const state = {
    isDown: false,
    connections: 0,
    /** All that clients have sent. */
    sent: '',
    /** Changes an answer of the server. Null drops the connection in its place. */
    onAnswer: (text: string): string | null => text,
  }
  const server = createServer((client) => {
    state.connections++
    if (state.isDown) return void client.destroy()
    const target = connect(targetPort, '127.0.0.1')
    const end = () => (open.delete(client), client.destroy(), target.destroy())
    open.add(client)
    for (const socket of [client, target]) socket.on('error', end).on('close', end)
    client.on('data', (bytes) => (state.sent += bytes.toString('latin1'))).pipe(target)
    target.on('data', (bytes) => {
      const answer = state.onAnswer(bytes.toString('latin1'))
      if (answer === null) end()
      else client.write(answer, 'latin1')
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const drop = () => open.forEach((socket) => socket.destroy())
  return Object.assign(state, {
    port: (server.address() as AddressInfo).port,
    drop,
    close: () => (drop(), new Promise<void>((closed) => server.close(() => closed()))),
  })
}
