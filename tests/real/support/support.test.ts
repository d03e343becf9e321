// When these fail, the fault is in the converted model or in a server's setup, and not in Zod.
import { existsSync } from 'node:fs'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { startLlamaServer, startOllama } from './servers'

const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
const weather = { name: 'get_weather', description: 'The weather in a city.', parameters }

test.for([
  ['llama-server', startLlamaServer],
  ['Ollama', startOllama],
] as const)('under %s the test model answers and calls a tool', async ([, start], context) => {
  const server = await start()
  context.onTestFinished(server.close)
  const client = new OpenAI({ baseURL: server.baseUrl, apiKey: 'none', maxRetries: 0 })
  async function ask(content: string, tools?: OpenAI.ChatCompletionTool[]) {
    const { choices } = await client.chat.completions.create({
      model: server.model,
      messages: [{ role: 'user', content }],
      tools,
      max_tokens: 30,
      temperature: 0,
    })
    return choices[0]!.message
  }

  expect((await ask('What is the capital of France?')).content).toContain('Paris')
  const reply = await ask('What is the weather in Boston?', [
    { type: 'function', function: weather },
  ])
  expect(reply.tool_calls).toMatchObject([
    { function: { name: 'get_weather', arguments: expect.stringContaining('"Boston"') } },
  ])
  expect(server.log()).toContain(new URL(server.origin).host)

  await server.close()
  await expect(fetch(server.origin)).rejects.toThrow()
  expect(existsSync(server.folder)).toBe(false)
})
