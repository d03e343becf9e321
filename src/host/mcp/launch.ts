import { isAbsolute } from 'node:path'
import { z } from 'zod'

const Words = z.record(z.string(), z.string())

const Command = z.object({
  transport: z.literal('stdio'),
  command: z.string(),
  args: z.array(z.string()),
  env: Words,
  cwd: z.string().optional(),
})
export type Command = z.infer<typeof Command>

const Remote = z.object({
  /** `http` falls back to `sse` for a server that knows only that. */
  transport: z.enum(['http', 'sse']),
  url: z.url(),
  headers: Words,
})
export type Remote = z.infer<typeof Remote>

/** How to reach a server. Keys turn up in every part of it, so all of it is kept as a secret. */
export const LaunchSchema = z.union([Command, Remote])
export type Launch = z.infer<typeof LaunchSchema>

const SECRET_NAME = /key|token|secret|passw|auth|credential|cookie/i
const HIDDEN = '[secret]'

/** Returns a function that blanks this server's secrets in whatever the server says. */
export function redactor(launch: Launch, more: string[] = []): (text: string) => string {
  const secrets = [...secretsOf(launch), ...more]
    .filter((secret) => secret.length >= 4)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length)
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, HIDDEN), text)
}

/** Enough to recognise the server by. */
export function targetOf(launch: Launch): string {
  return launch.transport === 'stdio'
    ? redactor(launch)(commandLine(launch))
    : new URL(launch.url).origin
}

export function commandLine({ command, args }: Command): string {
  return [command, ...args]
    .map((word) => (/^[!#-~]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ')
}

function secretsOf(launch: Launch): string[] {
  const named = Object.entries(launch.transport === 'stdio' ? launch.env : launch.headers)
  const values = named
    .filter(([name, value]) => SECRET_NAME.test(name) || looksSecret(value))
    .map(([, value]) => value)
  const words = launch.transport === 'stdio' ? launch.args : [launch.url]
  const flagged = words.flatMap((word, index) => {
    const [, name = '', value = ''] = /^([\w-]+)[=:]\s*(.+)/.exec(word) ?? []
    if (SECRET_NAME.test(name)) return [value]
    const flag = words[index - 1] ?? ''
    return /^-[\w-]+$/.test(flag) && SECRET_NAME.test(flag) ? [word] : []
  })
  const all = [...values, ...flagged, ...[...words, ...values].flatMap(secretsInAddress)]
  return all.flatMap((secret) => [secret, secret.replace(/^(bearer|basic|token) /i, '')])
}

/** Blanking a setting such as `production` or a folder would only garble results. */
const looksSecret = (value: string): boolean =>
  value.length >= 8 && !isAbsolute(value) && !/^([a-z]+|application\/.*)$/.test(value)

function secretsInAddress(text: string): string[] {
  if (!text.includes('://') || !URL.canParse(text)) return []
  const { password, pathname, searchParams } = new URL(text)
  const parts = pathname.split('/').filter((part) => part.length >= 16)
  return [password, ...parts, ...[...searchParams.values()].filter(looksSecret)]
}
