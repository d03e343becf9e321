import { plainText } from '@core/reply/plain'
import type { ChannelMessage } from '@core/schema'
import type { ChannelKind } from './kind'
import { post, setUpWebhook, type WebhookConfig } from './post'

export const json: ChannelKind<WebhookConfig> = {
  setUp: setUpWebhook,
  partsOf(message, channel) {
    const { kind, asks, basic } = message
    const more = basic ? {} : { kind, asks }
    const body = JSON.stringify({ ...bodyOf(message), ...more })
    return [() => post(channel, { message, part: 0, body })]
  },
}

function bodyOf(message: ChannelMessage): object {
  const { key, kind, title, text, format, flags = [], runId, taskId, createdAt } = message
  const lead = flags.length > 0 ? 'Finished with problems.\n\n' : ''
  return {
    id: runId ?? (kind === 'silent' ? `${taskId}-silent` : key),
    task: title,
    // The run that pauses a task or finds its budget spent has failed.
    status: message.status ?? (kind === 'paused' || kind === 'budget' ? 'failed' : kind),
    text: lead + (format === 'reply' ? plainText(text, { withAddresses: true }) : text),
    finishedAt: new Date(createdAt).toISOString(),
    flags,
  }
}
