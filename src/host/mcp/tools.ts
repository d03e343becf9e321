import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { McpServer, McpToolView } from '@core/api/types'
import { coerce } from '@core/schema/tool-input'
import { MINUTE_MS } from '@core/util/clock'
import type { DocumentReader } from '../readers/read'
import { outputOf } from '../tools/read-file'
import type { McpTools, Tool } from '../tools/tool'
import type { Registry, Server, ServerTool } from './registry'
import type { Servers } from './servers'

/** Providers take 128 tools, and Zod's own need room too. */
const MAX_OFFERED = 100
// A server that has never answered must not slow every run.
const PROBE_WAIT_MS = 10_000
const RETRY_AFTER_MS = 5 * MINUTE_MS

export function createMcpTools(
  registry: Registry,
  servers: Servers,
  documents: DocumentReader,
): McpTools {
  const toolsOf = (server: Server): Tool[] =>
    (server.tools ?? [])
      .filter((tool) => choiceFor(server, tool).enabled)
      .map((tool) => ({
        schema: {
          name: legalName(server.name, tool.name),
          label: `${server.name}/${tool.name}`,
          description: tool.description,
          parameters: tool.parameters,
          effect: choiceFor(server, tool).readOnly ? 'read' : 'act',
        },
        forwardsJson: true,
        async run(input, _access, signal) {
          const connection = await servers.connectionTo(server)
          const { text, images } = await connection.call(
            tool.name,
            coerce(input, tool.parameters),
            signal,
          )
          if (images.length === 0) return text
          const checked = await documents.pictures(images, signal)
          return outputOf({ ...checked, text: [text, checked.text].join('\n').trim() }, '')
        },
        brief: () =>
          server.instructions &&
          `The MCP server "${server.name}" says this about its tools:\n${server.instructions}`,
      }))

  /** The servers that `only` needs. Any whose tools are not known yet are asked first. */
  async function wanted(only: string[] | null): Promise<Server[]> {
    const pick = (): Server[] =>
      registry
        .all()
        .filter(
          ({ name, enabled }) =>
            enabled && (!only || only.some((label) => label.startsWith(`${name}/`))),
        )
    const rested = (server: Server): boolean =>
      Math.abs(Date.now() - (servers.peek(server)?.failedAt ?? 0)) > RETRY_AFTER_MS
    await servers.sweep()
    const probes = pick()
      .filter((server) => !server.tools && rested(server))
      .map(servers.probe)
    if (probes.length > 0)
      await Promise.race([Promise.all(probes), sleep(PROBE_WAIT_MS, null, { ref: false })])
    return pick()
  }

  function problemsOf(server: Server): string[] {
    const { status, error } = servers.peek(server) ?? {}
    // One that merely crashed starts again at its next call.
    if (server.tools && status !== 'sign-in needed') return []
    return [`${server.name}: ${error ?? 'It is still starting, so its tools are left out.'}`]
  }

  return {
    async list(only) {
      const asked = await wanted(only)
      const tools = asked
        .flatMap(toolsOf)
        .filter(({ schema }) => !only || only.includes(schema.label))
      const problems = asked.flatMap(problemsOf)
      if (tools.length > MAX_OFFERED) {
        problems.push(
          `Only ${MAX_OFFERED} of ${tools.length} MCP tools are offered. Switch some off under Settings, Tools.`,
        )
      }
      return { tools: tools.slice(0, MAX_OFFERED), problems }
    },
    async find(name) {
      const asked = name.includes('/')
        ? await wanted([name])
        : registry.all().filter(({ enabled }) => enabled)
      return asked
        .flatMap(toolsOf)
        .find(({ schema }) => schema.name === name || schema.label === name)
    },
  }
}

/** Each server's tools with their switches, in the registry's order. */
export function toolViews(all: Server[]): McpServer['tools'][] {
  let offered = 0
  return all.map((server) =>
    (server.tools ?? []).map((tool) => {
      const choice = choiceFor(server, tool)
      const overCap = server.enabled && choice.enabled && ++offered > MAX_OFFERED
      return { name: tool.name, description: tool.description, ...choice, overCap }
    }),
  )
}

function choiceFor(server: Server, tool: ServerTool): Pick<McpToolView, 'enabled' | 'readOnly'> {
  const choice = server.choices.find((each) => each.tool === tool.name)
  return {
    enabled: choice?.enabled ?? true,
    readOnly: choice?.readOnly ?? (server.trustMarks && tool.markedReadOnly),
  }
}

/** A name that every provider takes. It depends on no other tool, so it never changes. */
function legalName(server: string, tool: string): string {
  const plain = `${server}__${tool}`
  if (/^[a-zA-Z][\w-]{0,63}$/.test(plain) && plain.indexOf('__') === server.length) return plain
  const clean = (text: string): string => text.replace(/[^\w-]/g, '_')
  const readable = `${clean(server).slice(0, 16)}__${clean(tool)}`.replace(/^(?![a-zA-Z])/, 'mcp')
  return `${readable.slice(0, 55)}_${createHash('sha256').update(`${server}/${tool}`).digest('hex').slice(0, 8)}`
}
