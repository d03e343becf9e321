import { InputError } from '@core/util/errors'

/** Where a message is. A UID means nothing once its folder's UIDVALIDITY has changed. */
export interface MessageRef {
  account: string
  folder: string
  uidValidity: string
  uid: number
}

/** The id that a model is given, such as `work/INBOX/1718000000.42`. */
export const formatRef = ({ account, folder, uidValidity, uid }: MessageRef): string =>
  `${account}/${folder}/${uidValidity}.${uid}`

export function parseRef(id: string): MessageRef {
  const [, account, folder, uidValidity, uid] =
    /^([^/]+)\/(.+)\/(\d+)\.([1-9]\d{0,9})$/.exec(id.trim()) ?? []
  if (account && folder && uidValidity) return { account, folder, uidValidity, uid: Number(uid) }
  throw new InputError(`"${id}" is not the id of a message. Use one that search_mail gave, whole.`)
}
