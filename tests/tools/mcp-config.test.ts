import { expect, test } from 'vitest'
import { parseConfig } from '@host/mcp/config'
import { redactor, targetOf } from '@host/mcp/launch'

const NOTES = '"notes": { "command": "npx", "args": ["-y", "notes"], "env": { "PORT": 80 } }'
const launchOf = (entry: object) =>
  parseConfig(JSON.stringify({ servers: { a: entry } })).configs[0]!.launch

test.each([
  ['Claude Desktop', `{ "globalShortcut": "", "mcpServers": { ${NOTES} } }`],
  ['VS Code', `\uFEFF{\r\n// mine\r\n"inputs": [], "servers": { ${NOTES}, }, /* end */ }`],
  ["VS Code's settings", `{ "editor.fontSize": 12, "mcp": { "servers": { ${NOTES} } } }`],
  ['a README', `\`\`\`json\n{ "mcpServers": { ${NOTES} } }\n\`\`\`\n`],
  ['a bare list', `{ ${NOTES} }`],
  ['a fragment', `  ${NOTES}, // from the README`],
])('a config from %s imports', (_, text) => {
  const launch = { transport: 'stdio', command: 'npx', args: ['-y', 'notes'], env: { PORT: '80' } }
  expect(parseConfig(text)).toEqual({
    configs: [{ name: 'notes', enabled: true, launch }],
    errors: [],
  })
})

test('a url imports with or without a type', () => {
  const url = 'https://example.com/mcp'
  for (const entry of [{ url }, { url, type: 'streamable-http' }, { serverUrl: ` ${url} ` }]) {
    expect(launchOf(entry)).toEqual({ transport: 'http', url, headers: {} })
  }
  expect(launchOf({ url, type: 'sse' }).transport).toBe('sse')
})

test('a bad entry is named with its fault, and the others still import', () => {
  const servers = {
    good: { command: 'a' },
    empty: {},
    args: { command: 'a', args: '-y b' },
    address: { url: 'example.com' },
    input: { url: 'https://example.com', headers: { Authorization: 'Bearer ${input:key}' } },
    header: { url: 'https://example.com', headers: { Key: 'a\r\nb' } },
  }
  const { configs, errors } = parseConfig(JSON.stringify({ servers }))
  expect(configs.map(({ name }) => name)).toEqual(['good'])
  expect(errors.map(({ name, message }) => `${name}: ${message}`)).toEqual([
    'empty: It needs a "command" or a "url".',
    expect.stringMatching(/^args: args: .*expected array/),
    'address: The address must start with http:// or https://.',
    'input: Replace ${input:key} with its value.',
    'header: The header Key has a character that a header cannot hold.',
  ])
  expect(() => parseConfig('{\n"servers": {\n"a": {} "b": {} } }')).toThrow(
    'comma expected on line 3',
  )
  expect(() => parseConfig('[]')).toThrow('names no server')
})

test('secrets are hidden wherever a config puts them, and ordinary settings are not', () => {
  const args = ['--api-key', 'k1k1', '--token=k2k2', 'postgres://me:k3k3@db/app', '/srv/notes']
  const launch = launchOf({ command: 'db', args, env: { PAT: 'ghp_k4k4k4', MODE: 'production' } })
  expect(targetOf(launch)).toBe(
    'db --api-key [secret] --token=[secret] postgres://me:[secret]@db/app /srv/notes',
  )
  expect(redactor(launch)('ghp_k4k4k4 in production')).toBe('[secret] in production')
  const remote = launchOf({
    url: 'https://example.com/s/0123456789abcdef/mcp',
    headers: { Authorization: 'Bearer k5k5' },
  })
  expect(targetOf(remote)).toBe('https://example.com')
  expect(redactor(remote)('k5k5 0123456789abcdef')).toBe('[secret] [secret]')
})
