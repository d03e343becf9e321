// What the host tells of its inbox and its listeners.

export interface ListenerStatus {
  id: string
  title: string
  problem: string | null
  /** Where the webhook listener can be reached, once it is open. */
  address: string | null
}
