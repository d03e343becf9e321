import type { Client } from '@modelcontextprotocol/client'
import type { McpServer } from '@core/api/types'
import { MINUTE_MS } from '@core/util/clock'
import { messageOf } from '@core/util/errors'
import type { JsonObject } from '@core/util/json'
import { clip, oneLine } from '@core/util/text'
import type { HostContext } from '../base/context'
import { whyUnreachable } from '../base/web'
import type { Source } from '../readers/formats'
import { NotBegun, OutcomeUnknown } from '../tools/tool'
import { connect, isClosed, isRefusedPost, isUnauthorized, mayHaveRun } from './connect'
import { redactor } from './launch'
import { savedSignIn } from './oauth'
import { callTool, listTools } from './protocol'
import type { Registry, Server } from './registry'

const IDLE_MS = 5 * MINUTE_MS
const LOG_TAIL_LENGTH = 16_000
const LAST_ANSWERS_MS = 3_000
const PING_LIMIT_MS = 10_000
const MAX_REASON_LENGTH = 500
const MAX_INSTRUCTIONS_LENGTH = 2_000
const SIGN_IN_NEEDED =
  'sign-in needed. Sign in under Settings, Tools or with `zod mcp sign-in`, or check its headers.'

/** This host's link to one server: opened on first use, closed when idle, reopened after a crash. */
export class Connection {
  status: McpServer['status'] = 'idle'
  error: string | null = null
  failedAt = 0
  private link?: { client: Promise<Client>; abort: AbortController }
  private running?: Client
  private calls = 0
  private idleTimer?: NodeJS.Timeout
  private output = ''
  private redact = (text: string): string => text

  constructor(
    private readonly context: HostContext,
    private readonly registry: Registry,
    private readonly server: Server,
  ) {}

  /** Blanked as a whole, because a secret can arrive in two chunks. */
  logTail(): string {
    return this.redact(this.output).slice(-LOG_TAIL_LENGTH)
  }

  open(): Promise<Client> {
    if (!this.link) {
      const abort = new AbortController()
      this.link = { abort, client: this.start(abort.signal) }
    }
    return this.link.client
  }

  async call(
    tool: string,
    input: JsonObject,
    signal: AbortSignal,
  ): Promise<{ text: string; images: Source[] }> {
    this.calls++
    try {
      const { text, images, failed } = await this.send(tool, input, signal, true)
      if (failed) throw new Error(this.redact(text))
      return { text: this.redact(text), images }
    } finally {
      this.calls--
      this.idleTimer?.refresh()
    }
  }

  async stop(): Promise<void> {
    const { link } = this
    this.settle('idle')
    link?.abort.abort(new NotBegun(`${this.server.name} was stopped as it started.`))
    const client = await link?.client.catch(() => undefined)
    await client?.close()
  }

  private async send(
    tool: string,
    input: JsonObject,
    signal: AbortSignal,
    mayRetry: boolean,
  ): ReturnType<typeof callTool> {
    const client = await this.open()
    try {
      return await callTool(client, tool, input, signal)
    } catch (error) {
      if (mayHaveRun(error)) throw new OutcomeUnknown(this.failure(error).message)
      if (isRefusedPost(error) || isUnauthorized(error)) this.retire(client, error)
      // The server has forgotten the session and did nothing, so a second try is safe.
      if (mayRetry && isRefusedPost(error)) return this.send(tool, input, signal, false)
      throw this.failure(error)
    }
  }

  private async start(signal: AbortSignal): Promise<Client> {
    this.status = 'starting'
    this.error = null
    let client: Client | undefined
    try {
      const launch = await this.registry.launchOf(this.server)
      const signIn = await savedSignIn(this.context.secrets, this.server.id)
      this.redact = (text) => redactor(launch, signIn?.secrets())(text)
      const log = (text: string): void => {
        this.output = (this.output + text).slice(-2 * LOG_TAIL_LENGTH)
      }
      client = await connect(launch, {
        env: this.context.env,
        fetch: this.context.fetch,
        log,
        signal,
        authProvider: signIn?.provider,
      })
      signal.addEventListener('abort', () => void client?.close())
      await this.learnTools(client)
      signal.throwIfAborted()
      this.follow(client)
      return client
    } catch (error) {
      await client?.close()
      signal.throwIfAborted()
      this.fail(error)
      throw this.failure(error)
    }
  }

  private follow(client: Client): void {
    this.running = client
    this.status = 'running'
    this.idleTimer = setTimeout(() => this.calls === 0 && void this.stop(), IDLE_MS).unref()
    client.setNotificationHandler('notifications/tools/list_changed', () => this.learnTools(client))
    client.onclose = () => this.retire(client, new Error('It stopped by itself.'))
    // A remote server that goes away breaks its streams without closing the connection.
    let checking = false
    client.onerror = (error) => {
      if (
        checking ||
        this.server.transport === 'stdio' ||
        isRefusedPost(error) ||
        isUnauthorized(error)
      )
        return
      checking = true
      client.ping({ timeout: PING_LIMIT_MS }).then(
        () => (checking = false),
        () => this.retire(client, error),
      )
    }
  }

  private async learnTools(client: Client): Promise<void> {
    const tools = (await listTools(client)).map((tool) => ({
      ...tool,
      description: this.redact(tool.description),
    }))
    const instructions = clip(
      this.redact(client.getInstructions()?.trim() ?? ''),
      MAX_INSTRUCTIONS_LENGTH,
    )
    this.registry.change(this.server.id, (server) => Object.assign(server, { tools, instructions }))
  }

  /** The next call reconnects. Calls in progress get a moment to receive their errors. */
  private retire(client: Client, error: unknown): void {
    if (this.running !== client) return
    this.fail(error)
    setTimeout(() => void client.close(), LAST_ANSWERS_MS).unref()
  }

  private fail(error: unknown): void {
    this.settle(isUnauthorized(error) ? 'sign-in needed' : 'failed', this.explain(error))
    this.failedAt = Date.now()
    this.context.log.warn(`MCP server ${this.server.name}: ${this.error}`)
  }

  private settle(status: McpServer['status'], error: string | null = null): void {
    clearTimeout(this.idleTimer)
    this.link = this.running = this.idleTimer = undefined
    this.status = status
    this.error = error
  }

  private explain(error: unknown): string {
    if (isUnauthorized(error)) return SIGN_IN_NEEDED
    if (error instanceof TypeError && error.cause) return whyUnreachable(this.server.target, error)
    if (!isClosed(error)) return oneLine(this.redact(messageOf(error)), MAX_REASON_LENGTH)
    const lines = this.logTail().trim().split('\n')
    const telling = lines.findLast((line) => /error\b/i.test(line)) ?? lines.at(-1)
    const hint = telling ? ` Its log says: ${oneLine(telling, MAX_REASON_LENGTH)}` : ''
    return `It stopped before it answered.${hint}`
  }

  private failure(cause: unknown): Error {
    return new Error(`${this.server.name}: ${this.explain(cause)}`, { cause })
  }
}
