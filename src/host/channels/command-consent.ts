// Whoever sets a channel up chooses who presses its buttons. So a channel that a page set up approves
// commands only once the user has confirmed that outside the page.
import { createHash } from 'node:crypto'
import type { HostContext } from '../base/context'

const secretOf = (id: string): string => `channel-commands:${id}`

/** Consent is for one key, so it does not outlast a new address or a new pairing. */
const fingerprint = (key: string): string => createHash('sha256').update(key).digest('hex')

export const approvesCommands = async (
  { secrets }: HostContext,
  id: string,
  key: string,
): Promise<boolean> => (await secrets.get(secretOf(id))) === fingerprint(key)

/** With no key, it takes the consent back. */
export const setCommandConsent = (
  { secrets }: HostContext,
  id: string,
  key: string | undefined,
): Promise<void> => secrets.set(secretOf(id), key ? fingerprint(key) : null)
