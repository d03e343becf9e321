import { z } from 'zod'
import { secretAddressIn, secretPlaceholder } from '@core/schema/secret'
import { clip } from '@core/util/text'
import type { Network } from '../base/context'
import { faultOf } from '../base/web'
import type { Reading } from '../readers/collector'
import type { DocumentReader, Wanted } from '../readers/read'
import type { Download } from './download'
import type { NamedSecrets } from './named-secrets'
import { outputOf, PART_INPUT } from './read-file'
import { defineTool, type Tool } from './tool'

const ERROR_BODY_LENGTH = 2_000

export const fetchUrl = (
  documents: DocumentReader,
  secrets: NamedSecrets,
  network: Network,
): Tool =>
  defineTool({
    name: 'fetch_url',
    description: 'Get a web page, feed, JSON or document as text.',
    effect: 'fetch',
    input: { url: z.string(), ...PART_INPUT },
    brief() {
      const addresses = secrets.list().filter(({ isAddress }) => isAddress)
      if (addresses.length === 0) return undefined
      const names = addresses.map(({ name }) => secretPlaceholder(name)).join(', ')
      return `The user's private addresses, each to be given as the whole url of fetch_url: ${names}. For a calendar, days is FROM..TO.`
    },
    async run({ url: address, ...wanted }, { grants, timeZone }, signal) {
      const { download, ResponseError } = await import('./download')
      const read = ({ url, contentType: type, bytes }: Download, part: Wanted): Promise<Reading> =>
        documents.download(url, { type, bytes }, { ...part, timeZone }, signal)
      const options = secretAddressIn(address) ? { secrets, network } : { network }
      try {
        return outputOf(
          await read(await download(address, grants, signal, options), wanted),
          'The page has no text.',
        )
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error
        // The body says why, as with an expired key. It is never the document that the address names.
        const { response } = error
        const body = await read({ ...response, url: new URL('/', response.url) }, {}).catch(
          () => undefined,
        )
        const said = body?.text.trim() ? `\n${clip(body.text.trim(), ERROR_BODY_LENGTH)}` : ''
        return { status: 'error', fault: faultOf(error), text: `Error: ${error.message}${said}` }
      }
    },
  })
