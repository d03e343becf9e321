import type { Message, Session } from '../schema'
import type { JsonObject } from '../util/json'
import { readCard, type Card } from './cards'
import { parseReply } from './sections'

/** A session as a Markdown document. */
export function transcriptOf(session: Session, messages: Message[]): string {
  return `${paragraphs([`# ${session.title}`, ...messages.flatMap(partsOf)])}\n`
}

/** A reply with its cards written as ordinary Markdown, for use outside Zod. */
export function markdownOf(
  reply: string,
  {
    write = cardAsMarkdown,
    cardState = {},
  }: { write?: typeof cardAsMarkdown; cardState?: JsonObject } = {},
): string {
  const readings = parseReply(reply).map(readCard)
  return paragraphs(
    readings.flatMap(({ card, unfit }, place) => [
      write(withTicks(card, cardState[place])),
      unfit.join('\n'),
    ]),
  )
}

function withTicks(card: Card, ticks: unknown): Card {
  if (card.kind !== 'todos' || !Array.isArray(ticks)) return card
  return {
    ...card,
    items: card.items.map((item, index) => ({ ...item, done: ticks[index] ?? item.done })),
  }
}

function partsOf(message: Message): string[] {
  if (message.role === 'user') {
    const files = message.attachments.map(({ name }) => `Attached: ${name}`)
    return [message.origin === 'task' ? '## Task' : '## You', message.text, bullets(files)]
  }
  const { toolCalls = [], error } = message.report ?? {}
  const calls = toolCalls.map(
    (call) => `Called ${call.name} ${JSON.stringify(call.arguments)}: ${call.status}`,
  )
  const text = markdownOf(message.text, { cardState: message.cardState })
  return ['## Zod', bullets(calls), text, error ? quoted(error.message) : '']
}

export function cardAsMarkdown(card: Card): string {
  switch (card.kind) {
    case 'text':
      return card.text
    case 'thinking':
      return quoted(`**Thinking**\n${bullets(card.items)}`)
    case 'suggestions':
    case 'files':
      return bullets(card.items)
    case 'badges':
      return card.items.map(({ text }) => `\`${text}\``).join(' ')
    case 'findings':
      return bullets(card.items.map(({ tone, text }) => `**${tone}:** ${text}`))
    case 'todos':
      return bullets(card.items.map(({ done, text }) => `[${done ? 'x' : ' '}] ${text}`))
    case 'team-feedback':
      return bullets(card.items.map(({ name, text }) => `**${name}:** ${text}`))
    case 'viz':
      return paragraphs([
        card.title,
        bullets(card.items.map((bar) => `${bar.label}: ${bar.shown}`)),
      ])
    case 'confirmation':
      return paragraphs([card.text, bullets(card.items)])
    case 'code':
      return fenced(card.text, card.language)
    case 'html':
      return fenced(card.text, 'html')
    case 'tool':
      return paragraphs([card.title, fenced(card.text, '')])
    case 'error':
      return quoted(`**${card.title || 'Error'}:** ${card.text}`)
    case 'security-warning':
      return quoted(`**Security warning:** ${card.text}`)
    case 'task-completed':
      return `**Task completed** ${card.text}`
    case 'divider':
      return '---'
  }
}

export function fenced(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${code}\n${fence}`
}

const bullets = (items: string[]): string => items.map((item) => `- ${item}`).join('\n')
const quoted = (text: string): string => `> ${text.replaceAll('\n', '\n> ')}`
const paragraphs = (parts: string[]): string =>
  parts
    .map((part) => part.trimEnd().replace(/^[\r\n]+/, ''))
    .filter(Boolean)
    .join('\n\n')
