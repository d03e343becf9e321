import { expect, onTestFinished, test } from 'vitest'
import { openShell, until } from '../cli/shell'
import { startCompanyNetwork } from '../support/proxy'

test('the command reaches a model, MCP with OAuth, the web and a channel through a proxy', async (context) => {
  const network = await startCompanyNetwork()
  onTestFinished(network.close)
  const { profile, zod, json, write, start } = await openShell(context)
  Object.assign(profile.env, network.env)
  expect((await json('ask', 'Hello')).error).toMatch(/No secure connection.*UNABLE_TO_VERIFY/)

  profile.env.NODE_EXTRA_CA_CERTS = network.authority
  const config = JSON.stringify({ mcpServers: { work: { url: network.mcp.url } } })
  await zod('mcp', 'import', write('mcp.json', config), '--yes')
  const signIn = start('mcp', 'sign-in', 'work')
  await network.mcp.signIn(
    await until(() => /https:\S+authorize\S+/.exec(signIn.output.stderr)?.[0] ?? ''),
  )
  expect(await signIn.ended).toMatchObject({ status: 0 })

  const { reply, toolCalls } = await network.doJob(profile)
  expect(toolCalls.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'ok'])
  expect(reply).toMatch(/(intranet page[^]*){3}Signed in to https:\/\/mcp/)
  expect(network.posts).toEqual(['ticket=1', expect.stringContaining('Signed in')])
})
