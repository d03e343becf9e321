export interface Ownership {
  /** The id of the `zod-bg` that holds the truth. Null when SQLite does. */
  owner: string | null
  /** `lost` waits for the owner to fill it again; `restored` waits for the owner to load it. */
  state: 'current' | 'lost' | 'restored'
  /** The last outbox number that was applied. */
  shipped: number
  /** Rises with every change to the rows. */
  rev: number
}

export interface ArchiveStatus extends Ownership {
  empty: boolean
  /** Another `zod-bg` is taking over, and waits for the owner's last changes. */
  claimed: boolean
}
