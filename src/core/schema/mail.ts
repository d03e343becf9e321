/** A mail account as the host describes it. Its password never leaves the host. */
export interface MailAccount {
  name: string
  /** The sender of its mail. */
  address: string
  /** Such as `imaps://me@example.com@imap.example.com:993`. */
  imap: string
  /** Null for an account that only reads. With an empty user name, it gets no login. */
  smtp: string | null
}

/** An account as the user gives it. */
export interface MailAccountInput {
  name: string
  password: string
  imap: string
  smtp?: string | null
  address?: string
}

interface MailPreset {
  label: string
  imap: string
  smtp: string
  /** Where its password comes from. */
  help: string
}

/** The user name at each of these is the mail address. */
export const MAIL_PRESETS: Record<string, MailPreset> = {
  gmail: {
    label: 'Gmail',
    imap: 'imaps://imap.gmail.com:993',
    smtp: 'smtps://smtp.gmail.com:465',
    help: 'Turn on 2-Step Verification, then make an app password at myaccount.google.com/apppasswords.',
  },
  icloud: {
    label: 'iCloud Mail',
    imap: 'imaps://imap.mail.me.com:993',
    smtp: 'smtp://smtp.mail.me.com:587',
    help: 'Make an app-specific password in your Apple Account, under Sign-In and Security.',
  },
  fastmail: {
    label: 'Fastmail',
    imap: 'imaps://imap.fastmail.com:993',
    smtp: 'smtps://smtp.fastmail.com:465',
    help: 'Make an app password in Settings, under Privacy & Security. The Basic plan has none.',
  },
  yahoo: {
    label: 'Yahoo Mail',
    imap: 'imaps://imap.mail.yahoo.com:993',
    smtp: 'smtps://smtp.mail.yahoo.com:465',
    help: 'Make an app password under Account Security.',
  },
  proton: {
    label: 'Proton Mail Bridge',
    imap: 'imap://127.0.0.1:1143',
    smtp: 'smtp://127.0.0.1:1025',
    help: 'Keep Bridge running on the same computer as Zod, and use the password that it shows.',
  },
}

export const NEEDS_OAUTH =
  'Outlook.com and Microsoft 365 accept only OAuth, which Zod does not have for mail. Forward that mail to another account.'
