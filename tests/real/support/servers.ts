// Real model servers on loopback, each serving the test model with greedy sampling.
import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { setPriority } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { findProgram, startProgram } from '../../support/program'
import { MODEL_NAME, realModel } from './model'

/** More threads are slower than one as soon as anything else uses a core. */
const THREADS = process.env.ZOD_TEST_THREADS ?? '1'

/** Answers Chat Completions, Responses and Messages. `args` are further flags for the server. */
export async function startLlamaServer({ contextTokens = 8192, args = [] as string[] } = {}) {
  const model = await realModel()
  return startServer('llama-server', '/health', (port) => ({
    args: [
      ...['--model', model, '--alias', MODEL_NAME, '--jinja', '--offline'],
      ...['--host', '127.0.0.1', '--port', `${port}`, '--ctx-size', `${contextTokens}`],
      ...['--parallel', '1', '--threads', THREADS, '--temp', '0', '--seed', '1'],
      // conda-forge's build has no AVX. These make it answer faster, and read a long prompt slower.
      ...['--flash-attn', 'off', '--cache-type-k', 'f32', '--cache-type-v', 'f32', ...args],
    ],
  }))
}

/** Ollama cannot read the Jinja template in the model's file. This is the same format in Go's. */
const OLLAMA_TEMPLATE = `<|start_of_role|>system<|end_of_role|>{{ .System }}
{{- if .Tools }}

You are a helpful assistant with access to the following tools. You may call one or more tools to assist with the user query.

You are provided with function signatures within <tools></tools> XML tags:
<tools>
{{- range .Tools }}
{{ json . }}
{{- end }}
</tools>

For each tool call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>. If a tool does not exist in the provided list of tools, notify the user that you do not have the ability to fulfill the request.
{{- end }}<|end_of_text|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|start_of_role|>user<|end_of_role|>{{ .Content }}<|end_of_text|>
{{ else if eq .Role "tool" }}<|start_of_role|>user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response><|end_of_text|>
{{ else if eq .Role "assistant" }}<|start_of_role|>assistant<|end_of_role|>{{ .Content }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|end_of_text|>
{{ end }}
{{- end }}<|start_of_role|>assistant<|end_of_role|>`

/** `contextTokens` is what a request gets unless it asks for another size. */
export async function startOllama({ contextTokens = 4096 } = {}) {
  const modelfile = [
    `FROM ${await realModel()}`,
    `TEMPLATE """${OLLAMA_TEMPLATE}"""`,
    // Its OpenAI route replaces the temperature with 1, so `top_k` keeps the sampling greedy.
    ...['temperature 0', 'top_k 1', 'repeat_penalty 1', 'seed 1', `num_thread ${THREADS}`].map(
      (line) => `PARAMETER ${line}`,
    ),
  ]
  const settings = (port: number | string, folder: string) => ({
    HOME: folder,
    OLLAMA_HOST: `127.0.0.1:${port}`,
    // Otherwise it asks ollama.com which models to recommend.
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_FLASH_ATTENTION: '0',
    OLLAMA_CONTEXT_LENGTH: `${contextTokens}`,
  })
  const server = await startServer('ollama', '/api/version', (port, folder) => ({
    args: ['serve'],
    env: settings(port, folder),
  }))
  try {
    writeFileSync(join(server.folder, 'Modelfile'), modelfile.join('\n'))
    await promisify(execFile)(findProgram('ollama'), ['create', MODEL_NAME], {
      cwd: server.folder,
      env: settings(new URL(server.origin).port, server.folder),
    })
    return server
  } catch (error) {
    await server.close()
    throw error
  }
}

async function startServer(
  name: string,
  healthPath: string,
  command: Parameters<typeof startProgram>[1],
) {
  const server = await startProgram(name, command, { healthPath })
  setPriority(server.pid, 10)
  const baseUrl = `${server.origin}/v1`
  return {
    ...server,
    baseUrl,
    model: MODEL_NAME,
    /** Makes this the default provider of a process or a host. */
    env: { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: 'test-key', ZOD_MODEL: MODEL_NAME },
  }
}
