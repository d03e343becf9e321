// A server must get a 19-digit id as the model wrote it, but the SDK takes only JavaScript values.
// So such a number passes through the SDK as a marked string, and the transport takes the mark off.
import { newId } from '@core/ids'
import { quoteLongNumbers, unquoteLongNumbers } from '@core/json'
import type { JsonObject } from '@core/records'

/** Random, so that no string of a model's can pass for a number. */
const MARK = `exact${newId()}x`

export const parseExact = (json: string): JsonObject =>
  JSON.parse(quoteLongNumbers(json, MARK)) as JsonObject

export const restoreNumbers = (json: string): string => unquoteLongNumbers(json, MARK)

export const fetchExact = (url: string | URL, init?: RequestInit): Promise<Response> =>
  fetch(url, typeof init?.body === 'string' ? { ...init, body: restoreNumbers(init.body) } : init)
