// For the starters that an event sets off. A script cannot read, so these pick out what patterns can find.
import type { Script } from './scene'

const CURRENCIES: Record<string, string> = { $: 'USD', '€': 'EUR', '£': 'GBP' }

/** It files only what plainly has a total, so that the demo moves no other file. */
export const readInvoice: Script = ({ ask, material, output }) => {
  if (!output || !/\bdetails as an invoice\b/.test(ask)) return undefined
  const text = material.split(/^### File: .*\n/m).at(-1) ?? ''
  const [line = '', amount] = /^.*?\btotal\b\D{0,20}(\d[\d,]*\.\d\d)\b.*/im.exec(text) ?? []
  const [currency = ''] = /[$€£]|\b(USD|EUR|GBP|CHF)\b/.exec(line) ?? []
  const date = /\b20\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])\b/.exec(text)?.[0] ?? null
  return JSON.stringify({
    isInvoice: !!amount && /\b(invoice|receipt)\b/i.test(text),
    vendor: 'Scripted demo',
    number: /\binvoice (?:no\.?|number|#)?:? ?([\w-]*\d[\w-]*)/i.exec(text)?.[1] ?? null,
    date,
    total: amount ? Number(amount.replaceAll(',', '')) : null,
    currency: CURRENCIES[currency] ?? (currency || null),
    label: date ?? 'Undated',
  })
}

export const explainUnfiled: Script = ({ ask }) => {
  const [, name] = /^Say .*? that (.+) was not filed\b/.exec(ask) ?? []
  return name && `${name} was not filed. A script knows an invoice only by that word and a total.`
}

export const triage: Script = ({ ask, material }) => {
  if (!/^Triage the failed\b/.test(ask)) return undefined
  const values = (pattern: RegExp): string[] => [
    ...new Set(Array.from(material.matchAll(pattern), ([, value = '']) => value)),
  ]
  const [branch = 'a branch'] = values(/"head_branch": ?"([^"]+)"/g)
  const [link] = values(/"html_url": ?"(http[^"]+\/actions\/runs\/\d+)"/g)
  const steps = values(/"name": ?"([^"]+)",\s*"status": ?"\w+",\s*"conclusion": ?"failure"/g)
  const lines = [
    `A workflow run failed on \`${branch}\`.`,
    steps.length > 0 && `What failed: ${steps.join(', ')}.`,
    link,
  ]
  return lines.filter(Boolean).join('\n\n')
}
