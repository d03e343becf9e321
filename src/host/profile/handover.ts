// An open owner asks for the archive's status more often than this.
const OWNER_SILENT_MS = 5_000
const CLAIM_MS = 30_000

type Claimant = 'takeover' | 'restore'

/** Lets an owner that is open stop writing and ship its last changes before it is replaced. */
export interface Handover {
  /** Resolves when the owner has stepped down, or has not been heard from for a while. */
  claim(by: Claimant): Promise<void>
  claimant(): Claimant | undefined
  /** The claimant is still loading. */
  renew(): void
  /** The owner has been in touch. */
  heard(): void
  steppedDown(): void
  finish(): void
}

export function createHandover(): Handover {
  let heardAt = -Infinity
  // A claim lapses, so that the owner carries on after a takeover that was abandoned.
  let claimedAt = -Infinity
  let claimant: Claimant | undefined
  const waiting: (() => void)[] = []
  return {
    claim(by) {
      claimant = by
      claimedAt = performance.now()
      return new Promise((resolve) => {
        const waitMs = heardAt + OWNER_SILENT_MS - claimedAt
        if (waitMs <= 0) return resolve()
        waiting.push(resolve)
        setTimeout(resolve, waitMs)
      })
    },
    claimant: () => (performance.now() - claimedAt < CLAIM_MS ? claimant : undefined),
    renew: () => void (claimedAt = performance.now()),
    heard: () => void (heardAt = performance.now()),
    steppedDown: () => waiting.splice(0).forEach((resolve) => resolve()),
    finish: () => void (claimedAt = -Infinity),
  }
}
