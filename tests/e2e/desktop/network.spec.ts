import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startCompanyNetwork } from '../../support/proxy'
import { lacks } from '../support/desktop'
import { expect, test } from '../support/fixtures'

test.skip(...lacks('tinyproxy', 'certutil'))

test("the app uses the system's proxy and certificates for a model, MCP, the web and a channel", async ({
  launch,
  profile,
}) => {
  const network = await startCompanyNetwork()
  try {
    // Where Chromium on Linux looks for the authorities that the user trusts.
    const HOME = join(profile.home, 'user')
    const database = ['-d', `sql:${HOME}/.pki/nssdb`]
    mkdirSync(`${HOME}/.pki/nssdb`, { recursive: true })
    execFileSync('certutil', [...database, '-N', '--empty-password'])
    execFileSync('certutil', [
      ...database,
      '-A',
      '-n',
      'Company',
      '-t',
      'C,,',
      '-i',
      network.authority,
    ])
    const app = await launch({ env: { ...network.env, HOME } })
    await expect.poll(profile.hasRunner).toBe(true)
    const opened = await app.evaluateHandle(({ shell }) => {
      const pages: string[] = []
      shell.openExternal = async (url) => void pages.push(url)
      return pages
    })

    const config = join(HOME, 'mcp.json')
    writeFileSync(config, JSON.stringify({ mcpServers: { work: { url: network.mcp.url } } }))
    await profile.zod('mcp', 'import', config, '--yes').catch(() => {})
    const signedIn = profile.zod('mcp', 'sign-in', 'work')
    await expect.poll(() => opened.jsonValue()).toHaveLength(1)
    await network.mcp.signIn((await opened.jsonValue())[0]!)
    await signedIn

    const { reply, toolCalls } = await network.doJob(profile)
    expect(toolCalls.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'ok'])
    expect(reply).toMatch(/(intranet page[^]*){3}Signed in to https:\/\/mcp/)
    await expect
      .poll(() => network.posts)
      .toEqual(['ticket=1', expect.stringContaining('Signed in')])

    // Chromium must not follow a redirect to a host that has no grant.
    const task = await profile.addTask({
      prompt: `Read ${network.urlOf('site')}/away`,
      schedule: { kind: 'manual' },
    })
    expect((await profile.run(task.id)).waiting?.asks).toMatchObject([
      { grant: expect.stringContaining('chat.zod.test') },
    ])
  } finally {
    await network.close()
  }
})
