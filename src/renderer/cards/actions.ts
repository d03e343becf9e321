/** What a card can do when its reply is in a session. Elsewhere, cards are only to be read. */
export interface ReplyActions {
  /** Resolves to whether it was sent. */
  send(text: string): Promise<boolean>
  save(place: string, state: unknown): void
}

export interface Verdict {
  approved: boolean
  tools: string[]
}
