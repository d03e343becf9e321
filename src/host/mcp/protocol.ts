import type { Client, ContentBlock } from '@modelcontextprotocol/client'
import { z } from 'zod'
import { parseObject, sameValue, type JsonObject } from '@core/util/json'
import type { Source } from '../readers/formats'
import { CALL_LIMIT_MS } from '../tools/tool'
import type { ServerTool } from './registry'

const MAX_PAGES = 100
const MAX_DESCRIPTION_LENGTH = 1_024

// Looser than the SDK's, which refuses a whole list for one tool's schema.
const ToolPage = z.object({
  nextCursor: z.string().nullish(),
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string().nullish(),
      inputSchema: z.record(z.string(), z.unknown()).nullish(),
      annotations: z.object({ readOnlyHint: z.boolean().nullish() }).nullish(),
      execution: z.object({ taskSupport: z.string().nullish() }).nullish(),
    }),
  ),
})

export async function listTools(client: Client): Promise<ServerTool[]> {
  if (!client.getServerCapabilities()?.tools) return []
  const tools = new Map<string, ServerTool>()
  const asked = new Set<string | undefined>()
  let cursor: string | undefined
  while (!asked.has(cursor) && asked.size < MAX_PAGES) {
    asked.add(cursor)
    const page = await client.request({ method: 'tools/list', params: { cursor } }, ToolPage)
    // A tool that runs only as an MCP task would refuse every call.
    for (const tool of page.tools.filter(
      ({ execution }) => execution?.taskSupport !== 'required',
    )) {
      const { $schema, ...schema } = tool.inputSchema ?? {}
      tools.set(tool.name, {
        name: tool.name,
        description: (tool.description ?? '').slice(0, MAX_DESCRIPTION_LENGTH),
        parameters: completeSchema({ ...schema, type: 'object' }) as JsonObject,
        markedReadOnly: tool.annotations?.readOnlyHint === true,
      })
    }
    cursor = page.nextCursor || undefined
  }
  return [...tools.values()]
}

/** Providers refuse an object with no `properties` and an array with no `items`. */
function completeSchema(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(completeSchema)
  if (!(schema instanceof Object)) return schema
  const whole: JsonObject = { ...schema }
  for (const key of ['items', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']) {
    if (key in whole) whole[key] = completeSchema(whole[key])
  }
  for (const key of ['properties', '$defs', 'definitions']) {
    const members = whole[key]
    if (!(members instanceof Object)) continue
    whole[key] = Object.fromEntries(
      Object.entries(members).map(([name, member]) => [name, completeSchema(member)]),
    )
  }
  const types = [whole.type].flat()
  if (types.includes('object')) whole.properties ??= {}
  if (types.includes('array')) whole.items ??= {}
  return whole
}

export async function callTool(
  client: Client,
  name: string,
  input: JsonObject,
  stop: AbortSignal,
): Promise<{ text: string; images: Source[]; failed: boolean }> {
  const options = { signal: stop, timeout: CALL_LIMIT_MS }
  const result = await client.callTool({ name, arguments: input }, options)
  const images: Source[] = []
  const parts = result.content
    .map((part) => {
      const data = imageData(part)
      if (data === undefined) return textOf(part)
      const label = `Image ${images.length + 1}`
      images.push({ name: `${label} of ${name}`, bytes: Buffer.from(data, 'base64') })
      return `[${label}]`
    })
    .filter(Boolean)
  // A server should repeat it as text, but many give only a summary there.
  const { structuredContent } = result
  if (structuredContent && !parts.some((part) => repeats(part, structuredContent)))
    parts.push(JSON.stringify(structuredContent))
  return {
    text: parts.join('\n') || 'The tool gave no output.',
    images,
    failed: result.isError === true,
  }
}

/** The text is that object's JSON, or its only value. */
function repeats(text: string, structured: object): boolean {
  return sameValue(parseObject(text), structured) || sameValue(Object.values(structured), [text])
}

function imageData(part: ContentBlock): string | undefined {
  if (part.type === 'image') return part.data
  if (part.type !== 'resource' || !part.resource.mimeType?.startsWith('image/')) return undefined
  return 'blob' in part.resource ? part.resource.blob : undefined
}

function textOf(part: ContentBlock): string {
  switch (part.type) {
    case 'text':
      return part.text
    case 'resource_link':
      return `${part.name}: ${part.uri}`
    case 'resource':
      return 'text' in part.resource ? part.resource.text : `[File not shown: ${part.resource.uri}]`
    default:
      return `[Audio not shown: ${part.mimeType}]`
  }
}
