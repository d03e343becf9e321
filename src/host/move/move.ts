import { z } from 'zod'
import type { Sealed, SealedPreview } from '@core/api/move'
import { ON_DEVICE_ID } from '@core/llm/on-device'
import { read } from '@core/store/transact'
import { InputError, messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { capitalise, showInvisible } from '@core/util/text'
import type { HostContext } from '../base/context'
import { environmentOf } from '../base/environment'
import { LockedSecretError } from '../base/secrets'
import { KINDS, mailAccounts, namedSecrets, type Kind } from './kinds'
import { checkPassphrase, seal, unseal } from './seal'

/** It is encrypted in one piece. Only skills can come near this. */
const MAX_BYTES = 50_000_000

const Payload = z.record(z.string(), z.array(z.unknown()))

interface Entry {
  kind: Kind
  item: unknown
  label: string
}

interface Locked {
  sealed: Sealed
  passphrase: string
}

/** A page that chose the passphrase can read all of it, so the user is asked outside the page. */
export async function sealSecrets(
  context: HostContext,
  passphrase: string,
  fromPage: boolean,
): Promise<{ sealed: Sealed; notes: string[] }> {
  checkPassphrase(passphrase)
  const payload: z.infer<typeof Payload> = {}
  const contents: string[] = []
  for (const [name, kind] of Object.entries(KINDS)) {
    const items = await kind.collect(context).catch((error: unknown) => {
      if (!(error instanceof LockedSecretError)) throw error
      throw new InputError(`${error.message} Open the desktop app, and export again.`)
    })
    if (items.length > 0) payload[name] = items
    contents.push(...items.map(kind.label))
  }
  const text = JSON.stringify(payload)
  if (text.length > MAX_BYTES)
    throw new InputError(
      `Your skills are too large to take along: the limit is ${formatBytes(MAX_BYTES)}. Remove the largest, and add them again on the other computer.`,
    )
  const detail = `Whoever has the file and the passphrase gets:\n${contents.map(showInvisible).join('\n')}`
  if (fromPage && contents.length > 0 && !(await context.confirm('Export your keys?', detail)))
    throw new InputError(
      'Exporting the keys was not confirmed. From a terminal, use: zod export FILE --secrets',
    )
  return { sealed: await seal(text, contents, passphrase), notes: await staysBehind(context) }
}

async function staysBehind({ env, store }: HostContext): Promise<string[]> {
  const { provider } = environmentOf(env)
  return [
    provider &&
      `${provider.name} comes from the environment, not from the profile. Set OPENAI_BASE_URL, OPENAI_API_KEY and ZOD_MODEL on the other computer too.`,
    (await read(store, 'providers', ON_DEVICE_ID)) &&
      'Downloaded models stay here. Get them on the other computer with `zod model get`.',
  ].filter((note) => typeof note === 'string')
}

/** Sorts what is sealed into what would be added here, and notes on the rest. */
async function open(
  context: HostContext,
  { sealed, passphrase }: Locked,
): Promise<{ entries: Entry[]; notes: string[] }> {
  const payload = Payload.parse(JSON.parse(await unseal(sealed, passphrase)))
  const entries: Entry[] = []
  const notes: string[] = []
  const here: string[] = []
  for (const [name, items] of Object.entries(payload)) {
    const kind = Object.hasOwn(KINDS, name) ? KINDS[name] : undefined
    if (!kind) {
      notes.push(`Its ${name} are left out, because they need a newer Zod.`)
      continue
    }
    for (const item of items.map((given) => kind.shape.parse(given))) {
      const label = kind.label(item)
      const obstacle = kind.obstacle?.(item)
      if (kind.isHere(context, item)) here.push(label)
      else if (obstacle) notes.push(`${capitalise(label)} ${obstacle}, and is left out.`)
      else {
        entries.push({ kind, item, label })
        const warning = await kind.warning?.(context, item)
        if (warning) notes.push(`${capitalise(label)} ${warning}.`)
      }
    }
  }
  if (here.length > 0) notes.push(`Already here, and not replaced: ${here.join(', ')}.`)
  return { entries, notes }
}

function describe({ kind, item, label }: Entry, outsidePage: boolean): string {
  const detail = kind.detail?.(item, outsidePage)
  return showInvisible(detail ? `${label} (${detail})` : label)
}

export async function previewSecrets(
  context: HostContext,
  locked: Locked,
  fromPage: boolean,
): Promise<SealedPreview> {
  const { entries, notes } = await open(context, locked)
  const itemsOf = <Item>(wanted: Kind<Item>): Item[] =>
    entries.flatMap(({ kind, item }) => (kind === wanted ? [item as Item] : []))
  return {
    allows: entries.map((entry) => `add ${describe(entry, !fromPage)}`),
    notes,
    secrets: itemsOf(namedSecrets).map(({ name, hosts }) => ({ name, hosts })),
    mailAccounts: itemsOf(mailAccounts).map(({ password, ...account }) => account),
  }
}

/** A page could have made the file itself, with a command or a folder of its own choosing. */
export async function unsealSecrets(
  context: HostContext,
  locked: Locked,
  fromPage: boolean,
): Promise<void> {
  const { entries } = await open(context, locked)
  const detail = entries.map((entry) => capitalise(describe(entry, true))).join('\n')
  if (fromPage && entries.length > 0 && !(await context.confirm('Add these to Zod?', detail)))
    throw new InputError(
      'Adding the secrets was not confirmed. From a terminal, use: zod import FILE --secrets',
    )
  for (const { kind, item, label } of entries) {
    await kind.restore(context, item).catch((error: unknown) => {
      throw new InputError(
        `${capitalise(label)} could not be added, so no task was imported. ${messageOf(error)}`,
      )
    })
  }
}
