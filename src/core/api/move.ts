// What the host keeps for a profile, on its way to another computer under a passphrase.
import * as z from 'zod/mini'
import type { MailAccount } from '../schema/mail'
import type { NamedSecret } from '../schema/secret'

export const MIN_PASSPHRASE_LENGTH = 10

/** The `sealed` part of an export. `salt`, `iv` and `data` are base64. */
export const SealedSchema = z.object({
  version: z.int(),
  /** What is inside, in words. It is not encrypted, but a change to it is noticed. */
  contents: z.array(z.string()),
  salt: z.string(),
  iv: z.string(),
  data: z.string(),
})
export type Sealed = z.infer<typeof SealedSchema>

/** What unsealing would add to this computer. It has no secret in it. */
export interface SealedPreview {
  allows: string[]
  /** What stays as it is here, and what will not work here. */
  notes: string[]
  /** The names that the export's tasks could then use. */
  secrets: NamedSecret[]
  mailAccounts: MailAccount[]
}

interface Locked {
  sealed: Sealed
  passphrase: string
}

export interface MoveRoutes {
  /** `notes` names what cannot come along. */
  'POST /api/move/seal'(input: { passphrase: string }): { sealed: Sealed; notes: string[] }
  'POST /api/move/preview'(input: Locked): SealedPreview
  'POST /api/move/unseal'(input: Locked): void
  /** Those of `paths` that do not exist on the host. */
  'POST /api/move/missing'(input: { paths: string[] }): string[]
}
