import type { RequestListener } from 'node:http'
import { onTestFinished } from 'vitest'
import { listen } from '../support/site'

/** A loopback site that lasts as long as the test. */
export async function serve(listener: RequestListener) {
  const { origin, close } = await listen(listener)
  onTestFinished(close)
  return `${origin}/`
}
