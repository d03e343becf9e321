import type { ChannelKindId } from '../../schema'

/** Something that the user enters to add a channel. */
export interface ChannelField {
  /** Its key in the host's input, and its name on the command line. */
  name: string
  label: string
  hint?: string
  placeholder?: string
  /** How `zod channel add` takes it. A `stdin` field is a secret, and Settings hides it. */
  from: 'argument' | 'option' | 'stdin'
  optional?: boolean
  /** Settings offers the accounts to choose from. */
  isMailAccount?: boolean
}

interface KindInfo {
  label: string
  summary: string
  fields: ChannelField[]
}

const webhookUrl = (hint: string, placeholder: string): ChannelField[] => [
  { name: 'url', label: 'Webhook URL', from: 'argument', hint, placeholder },
]

/** `zod channel add` and the form in Settings are both made from this. */
export const KIND_INFO: Record<ChannelKindId, KindInfo> = {
  telegram: {
    label: 'Telegram',
    summary: 'A bot of your own, with buttons for approvals, that you can write back to',
    fields: [
      {
        name: 'token',
        label: 'Bot token',
        hint: 'Send /newbot to @BotFather in Telegram to get one.',
        from: 'stdin',
      },
      {
        name: 'api-root',
        label: 'Bot API server',
        hint: 'Only if you run your own.',
        placeholder: 'https://api.telegram.org',
        from: 'option',
        optional: true,
      },
    ],
  },
  ntfy: {
    label: 'ntfy',
    summary: 'Push notifications, with buttons for approvals',
    fields: [
      {
        name: 'url',
        label: 'Topic URL',
        hint: 'Anyone who knows a public topic can read it, so choose a long name.',
        placeholder: 'https://ntfy.sh/your-topic',
        from: 'argument',
      },
      {
        name: 'token',
        label: 'Access token',
        hint: 'Only for a private topic.',
        from: 'stdin',
        optional: true,
      },
    ],
  },
  mail: {
    label: 'Mail',
    summary: 'Mail from one of your accounts',
    fields: [
      { name: 'account', label: 'Mail account', from: 'argument', isMailAccount: true },
      { name: 'address', label: 'Send to', placeholder: 'you@example.com', from: 'argument' },
    ],
  },
  slack: {
    label: 'Slack',
    summary: 'Posts to a Slack channel',
    fields: webhookUrl(
      'From Incoming Webhooks, in the settings of a Slack app.',
      'https://hooks.slack.com/services/…',
    ),
  },
  discord: {
    label: 'Discord',
    summary: 'Posts to a Discord channel',
    fields: webhookUrl(
      "From Integrations, in the Discord channel's settings.",
      'https://discord.com/api/webhooks/…',
    ),
  },
  json: {
    label: 'JSON',
    summary: 'Posts each message as JSON, for a program of your own',
    fields: webhookUrl('It gets one POST for each message.', 'https://'),
  },
}
