import { readCard, type Card } from './cards'
import { parseReply } from './sections'

const BULLET = /^[-*+•] +/

/**
 * What a reply says, for a preview or a notification: no markers, no Markdown marks, and neither
 * thinking nor suggestions. The result is still untrusted text.
 */
export function plainText(reply: string, { withAddresses = false } = {}): string {
  const unmarked = (markdown: string): string => withoutMarks(markdown, withAddresses)
  return parseReply(reply)
    .map(readCard)
    .flatMap(({ card, unfit }) => [...wordsOf(card, unmarked), ...unfit.map(unmarked)])
    .map((words) => words.trim())
    .filter((words) => words !== '')
    .join('\n')
}

/** The same for one line, where headings, cards and a list's items need something between them. */
export function plainLine(reply: string): string {
  const lines = plainText(reply)
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '')
  return lines
    .map((line, index) => {
      const before = lines[index - 1]
      const words = line.replace(BULLET, '')
      if (before === undefined) return words
      const isApart = !(BULLET.test(line) ? /:$/ : /[.,:;!?…]$/).test(before)
      return (isApart ? ' · ' : ' ') + words
    })
    .join('')
}

function wordsOf(card: Card, unmarked: (markdown: string) => string): string[] {
  switch (card.kind) {
    case 'thinking':
    case 'suggestions':
    case 'divider':
      return []
    case 'text':
    case 'security-warning':
      return [unmarked(card.text)]
    case 'task-completed':
      return [card.text || 'Task completed']
    case 'code':
      return [card.text]
    case 'html':
      return [card.text.replace(/<[^<>]*>/g, ' ').replace(/\s+/g, ' ')]
    case 'error':
    case 'tool':
      return [card.title ? `${card.title}: ${card.text}` : card.text]
    case 'files':
      return [card.items.join(', ')]
    case 'badges':
      return [card.items.map(({ text }) => text).join(', ')]
    case 'findings':
      return card.items.map(({ text }) => unmarked(text))
    case 'todos':
      return card.items.map(({ done, text }) => `${done ? '☑' : '☐'} ${unmarked(text)}`)
    case 'team-feedback':
      return card.items.map(({ name, text }) => `${name}: ${unmarked(text)}`)
    case 'viz':
      return [card.title, ...card.items.map(({ label, shown }) => `${label}: ${shown}`)]
    case 'confirmation':
      return [unmarked(card.text), ...card.items]
  }
}

/** Drops only marks that cannot be meant literally, so `2 * 3` and `snake_case` stay. */
function withoutMarks(markdown: string, withAddresses: boolean): string {
  return markdown
    .replace(/^(?:```|~~~).*\r?\n?|^#{1,6} |^> /gm, '')
    .replace(/!?\[([^[\]\n]+)\]\(([^()\s]+)\)/g, withAddresses ? '$1 ($2)' : '$1')
    .replace(/\*\*([^*\s](?:[^*\n]|\*(?!\*))*)\*\*/g, '$1')
    .replace(/`([^`\n]+)`/g, '$1')
}
