// A client for Telegram's Bot API. The token is a part of every address, so no error repeats one.
import type { ApiMethods, ApiResponse } from '@grammyjs/types'
import type { HostContext } from '../../base/context'
import { isBusyStatus, StatusError, whyUnreachable } from '../../base/web'
import { deadline } from '../deadline'
import { SendError } from '../kind'

const TIME_LIMIT_MS = 15_000
const DOWNLOAD_LIMIT_MS = 60_000

export interface TelegramConfig {
  token: string
  apiRoot: string
  bot: { id: number; username: string }
  /** Signs the buttons. */
  key: string
  /** The paired person's user id, which is also the id of their chat with the bot. */
  ownerId?: number
  /** The hash of the pairing code, until that is used. */
  codeHash?: string
}

type Methods = ApiMethods<never>

export interface BotApi {
  call<M extends keyof Methods>(
    method: M,
    args?: Parameters<Methods[M]>[0],
    timeLimitMs?: number,
  ): Promise<ReturnType<Methods[M]>>
  download(fileId: string): Promise<Uint8Array>
}

/** Telegram answered, and said no. */
export class BotApiError extends SendError {
  constructor(
    readonly status: number,
    readonly description: string,
    retryAfterSeconds?: number,
  ) {
    super(explain(status, description), {
      retry: isBusyStatus(status),
      retryAfterMs: retryAfterSeconds && retryAfterSeconds * 1_000,
    })
  }
}

function explain(status: number, description: string): string {
  if (status === 401 || status === 404)
    return "Telegram does not know the bot's token. Get it from @BotFather, and set the channel up with it."
  if (status === 403) return `You have blocked the bot. Unblock it in Telegram. (${description})`
  return `Telegram answered with status ${status}: ${description}`
}

export function createBotApi(
  context: HostContext,
  { token, apiRoot }: Pick<TelegramConfig, 'token' | 'apiRoot'>,
  stopped?: AbortSignal,
): BotApi {
  const { host } = new URL(apiRoot)
  const blank = (text: string): string => text.replaceAll(token, '[token]')

  async function request(
    path: string,
    init: RequestInit,
    timeLimitMs: number,
  ): Promise<{ status: number; bytes: Buffer }> {
    const { signal, release } = deadline(timeLimitMs, stopped)
    try {
      const options = { ...init, signal, redirect: 'error', cache: 'no-store' } as const
      const response = await (context.fetch ?? fetch)(`${apiRoot}/${path}`, options)
      return { status: response.status, bytes: Buffer.from(await response.arrayBuffer()) }
    } catch (error) {
      throw new SendError(blank(whyUnreachable(host, error)), { retry: true })
    } finally {
      release()
    }
  }

  const call: BotApi['call'] = async (method, args, timeLimitMs = TIME_LIMIT_MS) => {
    const headers = { 'content-type': 'application/json' }
    const init = { method: 'POST', headers, body: JSON.stringify(args ?? {}) }
    const { status, bytes } = await request(`bot${token}/${method}`, init, timeLimitMs)
    const answer = parseAnswer<ReturnType<Methods[typeof method]>>(bytes)
    // A hotel's login page, or a proxy's error.
    if (!answer)
      throw new SendError(`${host} gave no answer of the Bot API (status ${status}).`, {
        retry: true,
      })
    if (answer.ok) return answer.result
    const { error_code = status, description = '', parameters } = answer
    throw new BotApiError(error_code, blank(description), parameters?.retry_after)
  }

  return {
    call,
    async download(file_id) {
      const { file_path } = await call('getFile', { file_id })
      const { status, bytes } = await request(
        `file/bot${token}/${file_path}`,
        {},
        DOWNLOAD_LIMIT_MS,
      )
      if (status !== 200) throw new StatusError(host, status)
      return bytes
    },
  }
}

function parseAnswer<T>(bytes: Buffer): ApiResponse<T> | undefined {
  try {
    const answer = JSON.parse(bytes.toString()) as ApiResponse<T>
    return typeof answer.ok === 'boolean' ? answer : undefined
  } catch {
    return undefined
  }
}
