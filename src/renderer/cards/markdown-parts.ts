import type { Token } from 'markdown-it'

const ITEMS_IN_A_PART = 50

/** What is drawn in one piece: a top-level block, or some items of a long list. */
export interface Part {
  tokens: Token[]
  /** Where it begins in the text. */
  line: number
  /** The number of its first item, when it goes on with the list of the part before. */
  continuesAt?: number
}

/** `nextItem` is given when the text begins inside a long list. */
export function partsOf(tokens: Token[], nextItem: number | undefined): Part[] {
  return groupsAt(0, tokens).flatMap((block, index) =>
    cutList(block, index === 0 ? nextItem : undefined),
  )
}

function cutList(block: Token[], nextItem: number | undefined): Part[] {
  const [open, close] = [block[0], block.at(-1)]
  const items = open?.type.endsWith('_list_open') ? groupsAt(1, block.slice(1, -1)) : []
  const isLong = items.length > (nextItem === undefined ? ITEMS_IN_A_PART : 0)
  if (!open || !close || !isLong) return [{ tokens: block, line: lineOf(block) }]

  // A blank line anywhere would put every item in a paragraph, and settled parts cannot follow suit.
  for (const token of block) token.hidden = false
  const start = nextItem ?? Number(open.attrGet('start') ?? 1)
  const parts: Part[] = []
  for (let at = 0; at < items.length; at += ITEMS_IN_A_PART) {
    const some = items.slice(at, at + ITEMS_IN_A_PART).flat()
    const continuesAt = at === 0 ? nextItem : start + at
    parts.push({ tokens: [open, ...some, close], line: lineOf(some), continuesAt })
  }
  return parts
}

function groupsAt(level: number, tokens: Token[]): Token[][] {
  const groups: Token[][] = []
  for (const token of tokens) {
    if (token.level === level && token.nesting >= 0) groups.push([])
    groups.at(-1)?.push(token)
  }
  return groups
}

const lineOf = (tokens: Token[]): number => tokens[0]?.map?.[0] ?? 0
