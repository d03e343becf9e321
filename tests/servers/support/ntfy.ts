import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { findProgram, startProgram } from '../../support/program'

export interface Action {
  label: string
  url: string
  method: string
  headers?: Record<string, string>
  body: string
}

export interface Notification {
  title?: string
  message: string
  priority?: number
  content_type?: string
  attachment?: object
  actions?: Action[]
}

/** ntfy tells its visitors apart by their addresses, and a phone has its own. */
const FROM_PHONE = { 'x-forwarded-for': '127.0.0.2' }

/** With `isPrivate`, nobody has access to a topic until `allow` gives it. */
export async function startNtfy({ isPrivate = false } = {}) {
  const authFile = (folder: string) => join(folder, 'auth.db')
  const server = await startProgram(
    'ntfy',
    (port, folder) => ({
      args: [
        'serve',
        `--listen-http=127.0.0.1:${port}`,
        `--cache-file=${join(folder, 'cache.db')}`,
      ],
      env: {
        NTFY_BEHIND_PROXY: 'true',
        NTFY_VISITOR_REQUEST_LIMIT_EXEMPT_HOSTS: '127.0.0.0/8',
        ...(isPrivate && {
          NTFY_AUTH_FILE: authFile(folder),
          NTFY_AUTH_DEFAULT_ACCESS: 'deny-all',
        }),
      },
    }),
    { healthPath: '/v1/health' },
  )
  const admin = (...args: string[]) =>
    execFileSync(findProgram('ntfy'), args, {
      env: { HOME: server.folder, NTFY_AUTH_FILE: authFile(server.folder), NTFY_PASSWORD: 'pass' },
      encoding: 'utf8',
      stdio: 'pipe',
    })

  return {
    ...server,
    allow: (user: string, topic: string, access: string) => admin('access', user, topic, access),
    /** Returns an access token of the new user. */
    addUser(name: string) {
      admin('user', 'add', name)
      return /tk_\w+/.exec(admin('token', 'add', name))![0]
    },
    /** All that the topic holds, oldest first. */
    async read(topic: string, token?: string): Promise<Notification[]> {
      const headers = { ...FROM_PHONE, ...(token && { authorization: `Bearer ${token}` }) }
      const text = await (await fetch(`${server.origin}/${topic}/json?poll=1`, { headers })).text()
      return text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
    },
  }
}

/** Makes the button's request, as the phone does: with nothing but what the message holds. */
export async function tap({ actions }: Notification, label: string, change: Partial<Action> = {}) {
  const { url, method, headers, body } = {
    ...actions!.find((each) => each.label === label)!,
    ...change,
  }
  return (await fetch(url, { method, headers: { ...FROM_PHONE, ...headers }, body })).status
}
