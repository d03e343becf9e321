// How far a task has got in a mailbox, and how that is found when no UID can be relied on.
import { createHash } from 'node:crypto'
import type { FetchMessageObject } from 'imapflow'
import { DAY_MS, HOUR_MS, SECOND_MS } from '@core/util/clock'
import { fetchUids, peopleText, receivedAt, searchUids } from './imap'
import type { Mailbox } from './mailbox'
import type { StartMark } from './start-marks'

const REMEMBERED = 200
const FACTS = { envelope: true, internalDate: true }

export interface Position {
  address: string
  uidValidity: string
  /** Every message up to this UID is dealt with, except those in `pending`. */
  uid: number
  pending: number[]
  /** The latest messages that were dealt with, to know them again under other UIDs. */
  known: [fingerprint: string, receivedAt: number][]
  /** When the last of them was received, or when the task began if that is later. */
  at: number
}

function fingerprintOf({ envelope }: FetchMessageObject): string {
  const { messageId, from, subject, date } = envelope ?? {}
  const facts = JSON.stringify([messageId, peopleText(from), subject, date])
  return createHash('sha256').update(facts).digest('base64url').slice(0, 11)
}

const knownOf = (message: FetchMessageObject): Position['known'][number] => [
  fingerprintOf(message),
  Math.min(receivedAt(message), Date.now()),
]

export function past(position: Position, message: FetchMessageObject): Position {
  const known = knownOf(message)
  return {
    ...position,
    uid: Math.max(position.uid, message.uid),
    pending: position.pending.filter((uid) => uid !== message.uid),
    known: [...position.known, known].slice(-REMEMBERED),
    at: Math.max(position.at, known[1]),
  }
}

/** In the order in which to deal with them. */
export async function newUids({ client }: Mailbox, { uid, pending }: Position): Promise<number[]> {
  // The range always includes the last message, however low its UID.
  const later = await searchUids(client, { uid: `${uid + 1}:*` })
  return [...pending, ...later.filter((each) => each > uid)]
}

/** With no mark, the server's times of receipt decide. They have whole seconds. */
export async function firstPosition(
  mailbox: Mailbox,
  since: number,
  mark?: StartMark,
): Promise<Position> {
  const all = await searchUids(mailbox.client, { all: true })
  if (mark?.uidValidity === mailbox.place.uidValidity)
    return positionAfter(
      mailbox,
      all.filter((uid) => uid < mark.uidNext),
      [],
      since,
    )
  const pending = await receivedSince(mailbox, all, since - (since % SECOND_MS))
  return positionAfter(mailbox, all, pending, since)
}

/**
 * After the server has given the messages new UIDs. A move between servers can renew their times of
 * receipt too, so those alone would replay the mailbox.
 */
export async function renumberedPosition(mailbox: Mailbox, before: Position): Promise<Position> {
  const known = new Set(before.known.map(([fingerprint]) => fingerprint))
  // What is too old to be remembered can be told only by the date that its sender gave it.
  const oldest = before.known.length < REMEMBERED ? undefined : before.known[0]?.[1]
  const sentAfter = oldest && Math.max(oldest, before.at - DAY_MS)
  const isNew = (message: FetchMessageObject): boolean =>
    !known.has(fingerprintOf(message)) &&
    (!sentAfter || new Date(message.envelope?.date ?? 0).getTime() > sentAfter)
  const all = await searchUids(mailbox.client, { all: true })
  // The margin is for a server whose clock is behind.
  const pending = await receivedSince(mailbox, all, before.at - HOUR_MS, isNew)
  return positionAfter(mailbox, all, pending, before.at)
}

/** IMAP searches by whole days in the server's zone, so the exact times are fetched. */
async function receivedSince(
  { client }: Mailbox,
  all: number[],
  since: number,
  counts: (message: FetchMessageObject) => boolean = () => true,
): Promise<number[]> {
  const recent = await searchUids(client, { since: new Date(since - 2 * DAY_MS) })
  const listed = recent.filter((uid) => uid <= (all.at(-1) ?? 0))
  return (await fetchUids(client, listed, FACTS))
    .filter((message) => receivedAt(message) >= since && counts(message))
    .map(({ uid }) => uid)
}

async function positionAfter(
  { client, address, place }: Mailbox,
  uids: number[],
  pending: number[],
  at: number,
): Promise<Position> {
  const waiting = new Set(pending)
  const latest = uids.filter((uid) => !waiting.has(uid)).slice(-REMEMBERED)
  const known = (await fetchUids(client, latest, FACTS)).map(knownOf)
  return { address, uidValidity: place.uidValidity, uid: uids.at(-1) ?? 0, pending, known, at }
}
