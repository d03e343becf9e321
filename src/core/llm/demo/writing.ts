import { plural } from '../../util/format'
import { oneLine } from '../../util/text'
import { excerpt } from './reading'
import type { Script } from './scene'

const LONG_SENTENCE_WORDS = 20
const wordCount = (text: string): number => text.split(/\s+/).filter(Boolean).length
const sentencesOf = (text: string): string[] => text.split(/(?<=[.!?])\s+/).filter(Boolean)
const isLong = (sentence: string): boolean => wordCount(sentence) > LONG_SENTENCE_WORDS

export const draft: Script = ({ ask, material }) => {
  if (!/^write a (first )?draft\b/i.test(ask) || !material) return undefined
  const topic = oneLine(material, 80).replace(/[.!?]/g, '')
  return `Subject: ${topic}. This draft comes from a script, which cannot write and so fills the page with one sentence that goes on for a good deal longer than it has any need to. A connected model would write the real text here.`
}

/** A script cannot judge a text, so it reports what it can count. */
export const critique: Script = ({ ask, material }) => {
  if (!/^(list|critique|review)\b.*\bdraft\b/is.test(ask) || !material) return undefined
  const long = sentencesOf(material).filter(isLong)
  return [
    '[findings]',
    `info: ${plural(wordCount(material), 'word')} in ${plural(sentencesOf(material).length, 'sentence')}`,
    ...long.map((sentence) => `error: Too long: "${oneLine(sentence, 60)}"`),
  ].join('\n')
}

export const revise: Script = ({ ask, material }) => {
  if (!/^revise\b/i.test(ask) || !material) return undefined
  const sentences = sentencesOf(material.split('\n\n', 1)[0] ?? '')
  const kept = sentences.filter((sentence) => !isLong(sentence))
  const dropped = plural(sentences.length - kept.length, 'long sentence')
  return `${kept.join(' ')}\n\n[task-completed] Revised: ${dropped} taken out`
}

export const brief: Script = ({ ask, material }) => {
  const [, kind] = /^write a (brief|report)\b/i.exec(ask) ?? []
  if (!kind || !material) return undefined
  const [items = '', last = ''] = material.split(/^The last (?:brief|report).*$/m)
  // A calendar or a mailbox comes as its tool gave it, and the rest as lists.
  const lines = items
    .split(/^(?=## (?:read|calendar|mail)$)/m)
    .map((part) => (/^## (calendar|mail)\n/.test(part) ? excerpt(part.replace(/.*/, '')) : part))
    .flatMap((part) => part.split('\n'))
  const fresh = lines.filter((line) => /^- (?!…)/.test(line) && !last.includes(line))
  if (fresh.length > 0) return `**Your ${kind}**\n\n${fresh.join('\n')}`
  return lines.some((line) => line.startsWith('- '))
    ? `Nothing is new since the last ${kind}.`
    : excerpt(items)
}
