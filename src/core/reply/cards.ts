import { BADGE, FEEDBACK, FINDING, onOneScale, readBar, TODO, unlisted, type Bar } from './items'
import type { Section } from './sections'

export type BadgeTone = 'info' | 'error' | 'secondary' | 'primary' | 'plain'
export type FindingTone = 'success' | 'info' | 'error'

export type Card =
  | { kind: 'text' | 'security-warning' | 'task-completed'; text: string }
  | { kind: 'thinking' | 'suggestions' | 'files'; items: string[] }
  | { kind: 'badges'; items: { tone: BadgeTone; text: string }[] }
  | { kind: 'findings'; items: { tone: FindingTone; text: string }[] }
  | { kind: 'todos'; items: { done: boolean; text: string }[] }
  | { kind: 'team-feedback'; items: { name: string; text: string }[] }
  | { kind: 'viz'; title: string; items: Bar[] }
  | { kind: 'confirmation'; text: string; items: string[] }
  | { kind: 'code'; language: string; text: string }
  | { kind: 'error' | 'tool'; title: string; text: string }
  | { kind: 'html'; text: string }
  | { kind: 'divider' }

export type ItemOf<K extends Card['kind']> = Extract<
  Card,
  { kind: K; items: unknown }
>['items'][number]

export interface Reading {
  card: Card
  /** Lines that do not fit the card. They are shown as text after it. */
  unfit: string[]
}

const BADGE_TONES: Record<string, BadgeTone> = {
  '#': 'info',
  '!': 'error',
  $: 'secondary',
  '@': 'primary',
}

const linesOf = (body: string): string[] => body.split(/\r?\n/)

export function readCard({ kind, argument, body }: Section): Reading {
  const unfit: string[] = []
  const items = <T>(read: (item: string, line: string) => T | null): T[] =>
    linesOf(body).flatMap((line) => {
      const item = line.trim() === '' ? undefined : read(unlisted(line), line)
      if (item === null) unfit.push(line)
      return item ?? []
    })

  function read(): Card {
    switch (kind) {
      case 'text':
        return { kind, text: body }
      case 'security-warning':
      case 'task-completed':
        return { kind, text: body.trim() }
      case 'error':
      case 'tool':
        return { kind, title: argument, text: body.trim() }
      case 'thinking':
      case 'suggestions':
      case 'files':
        return { kind, items: items((item) => item || null) }
      case 'badges':
        return { kind, items: items(readBadges).flat() }
      case 'findings':
        return { kind, items: items(readFinding) }
      case 'todos':
        return { kind, items: items(readTodo) }
      case 'team-feedback':
        return { kind, items: items(readFeedback) }
      case 'viz': {
        const bars = onOneScale(items(readBar))
        const titled = unfit[0] !== undefined && body.trimStart().startsWith(unfit[0].trim())
        return { kind, items: bars, title: titled ? (unfit.shift() ?? '').trim() : '' }
      }
      case 'confirmation': {
        // Numbered lines are the steps of the plan.
        const tools = items((item, line) =>
          item === line.trim() || /^\s*\d/.test(line) ? null : item.replace(TODO, '').trim(),
        )
        return { kind, items: tools, text: unfit.splice(0).join('\n') }
      }
      case 'code': {
        const { info, text } = unfenced(body)
        return { kind, language: argument || info, text }
      }
      case 'html':
        return { kind, text: unfenced(body).text }
      case 'divider':
        if (body.trim() !== '') unfit.push(body.trim())
        return { kind }
    }
  }

  return { card: read(), unfit }
}

/** A badge runs up to the next sign, so it may have several words. */
function readBadges(item: string): ItemOf<'badges'>[] {
  return item.split(/\s(?=[#!$@][^\s#])/).map((piece) => {
    const text = piece.trim().replace(/,$/, '')
    const tone = BADGE.test(text) && BADGE_TONES[text.charAt(0)]
    return tone ? { tone, text: text.slice(1) } : { tone: 'plain', text }
  })
}

function readFinding(item: string): ItemOf<'findings'> {
  const [lead = '', tone = 'info'] = FINDING.exec(item) ?? []
  return { tone: tone.toLowerCase() as FindingTone, text: item.slice(lead.length).trim() }
}

function readTodo(item: string, line: string): ItemOf<'todos'> | null {
  const [box = '', tick = ''] = TODO.exec(item) ?? []
  if (box === '' && item === line.trim()) return null
  return { done: tick.trim() !== '', text: item.slice(box.length).trim() }
}

function readFeedback(item: string): ItemOf<'team-feedback'> | null {
  const [lead, name = ''] = FEEDBACK.exec(item) ?? []
  if (!lead) return null
  return { name: name.replaceAll('**', '').trim(), text: item.slice(lead.length).trim() }
}

function unfenced(body: string): { info: string; text: string } {
  const lines = linesOf(body.trimEnd())
  lines.splice(
    0,
    lines.findIndex((line) => line.trim() !== ''),
  )
  const [, run, info = ''] = /^(`{3,}(?!`)|~{3,}(?!~))([^`]*)$/.exec(lines[0]?.trim() ?? '') ?? []
  if (!run) return { info: '', text: lines.join('\n') }
  const closed = lines.length > 1 && lines.at(-1)?.trim().startsWith(run)
  return { info: info.trim(), text: lines.slice(1, closed ? -1 : undefined).join('\n') }
}
