import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { callHost } from '@core/api/client'
import { saveProvider } from '@core/llm/providers'
import { lacks } from '../support/desktop'
import { expect, test } from '../support/fixtures'

const KEY = 'sk-kept-in-the-keyring'

test.skip(...lacks('gnome-keyring-daemon', 'dbus-daemon', 'dbus-send'))
test.use({ demo: true })

/** A bus and an unlocked keyring of their own, so that the user's are left alone. */
async function startKeyring(HOME: string) {
  mkdirSync(HOME, { mode: 0o700 })
  const base = { PATH: process.env.PATH!, HOME, XDG_RUNTIME_DIR: HOME }
  const bus = spawn('dbus-daemon', ['--session', '--nofork', '--print-address'], { env: base })
  const env = { ...base, DBUS_SESSION_BUS_ADDRESS: `${await once(bus.stdout, 'data')}`.trim() }
  const keyring = spawn(
    'gnome-keyring-daemon',
    ['--foreground', '--unlock', '--components=secrets'],
    { env },
  )
  keyring.stdin.end('password')
  const ask = '--session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames'
  await expect
    .poll(() => `${execFileSync('dbus-send', ask.split(' '), { env })}`)
    .toContain('freedesktop.secrets')
  return {
    env: { ...env, XDG_CURRENT_DESKTOP: 'GNOME' },
    close: () => [keyring, bus].forEach((child) => child.kill()),
  }
}

test('gnome-keyring encrypts a key, which opens after a restart, and only with the keyring', async ({
  launch,
  profile,
  provider,
}) => {
  provider.answer(
    ({ headers }) =>
      `You sent ${headers.authorization === `Bearer ${KEY}` ? 'the key' : 'no key'}.`,
  )
  const keyring = await startKeyring(join(profile.home, 'user'))
  async function withApp(env: Record<string, string>, work: () => Promise<unknown>) {
    const app = await launch({ env, args: env.HOME ? ['--password-store=gnome-libsecret'] : [] })
    await expect.poll(profile.hasRunner).toBe(true)
    await work()
    await app.close()
  }
  try {
    await withApp(keyring.env, () =>
      profile.connected(async ({ hostFetch }) => {
        const acme = { id: 'acme', name: 'Acme', preset: 'custom', baseUrl: provider.baseUrl }
        await saveProvider(
          { ...profile, hostFetch },
          { ...acme, models: [{ id: 'test-model' }], key: KEY },
        )
        expect(await callHost(hostFetch, 'GET /api/providers/key/:id', acme)).toEqual({
          saved: true,
          storage: 'keyring',
        })
      }),
    )
    const secrets = join(profile.home, 'secrets')
    const stored = readdirSync(secrets).map((name) =>
      JSON.parse(readFileSync(join(secrets, name), 'utf8')),
    )
    // Chromium marks with v11 what a keyring's key encrypted, and with v10 what its built-in one did.
    expect(stored.map(({ encrypted }) => atob(encrypted).slice(0, 3))).toEqual(['v11'])

    await withApp(keyring.env, async () =>
      expect(await profile.zod('ask', 'Hi')).toContain('You sent the key.'),
    )
    await withApp({}, () => expect(profile.zod('ask', 'Hi')).rejects.toThrow('keyring'))
  } finally {
    keyring.close()
  }
})
