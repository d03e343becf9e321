// Converts a dense Granite 4 model from Hugging Face's files to GGUF, which llama.cpp and Ollama load.
// The format: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

/** What `convertToGguf` reads from its folder. */
export const SOURCE_FILES = [
  'config.json',
  'tokenizer.json',
  'chat_template.jinja',
  'model.safetensors',
]

const ALIGNMENT = 32
const VALUE_TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 }
const TENSOR_TYPE = { f32: 0, bf16: 30 }
const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4 }

/** `shape` starts with the rows, and `data` is bfloat16. */
interface Tensor {
  shape: number[]
  data: Buffer
}

export async function convertToGguf(folder: string, name: string, target: string) {
  const read = (file: string) => readFile(join(folder, file), 'utf8')
  const config = JSON.parse(await read('config.json'))
  const weights = readSafetensors(await readFile(join(folder, 'model.safetensors')))
  const metadata = {
    'general.architecture': value.string('granite'),
    'general.name': value.string(name),
    ...modelMetadata(config),
    ...tokenizerMetadata(JSON.parse(await read('tokenizer.json')), config),
    'tokenizer.chat_template': value.string(await read('chat_template.jinja')),
  }
  await writeFile(target, encodeGguf(metadata, graniteTensors(weights, config)))
}

function readSafetensors(file: Buffer) {
  const dataStart = 8 + Number(file.readBigUInt64LE())
  const header = JSON.parse(file.toString('utf8', 8, dataStart))
  return (name: string): Tensor => {
    const entry = header[`model.${name}.weight`]
    if (entry?.dtype !== 'BF16') throw new Error(`The model has no bfloat16 tensor ${name}.`)
    const [from, to] = entry.data_offsets
    return { shape: entry.shape, data: file.subarray(dataStart + from, dataStart + to) }
  }
}

type Config = Record<string, number>

const modelMetadata = (config: Config) => ({
  'granite.vocab_size': value.uint32(config.vocab_size),
  'granite.context_length': value.uint32(config.max_position_embeddings),
  'granite.block_count': value.uint32(config.num_hidden_layers),
  'granite.embedding_length': value.uint32(config.hidden_size),
  'granite.feed_forward_length': value.uint32(config.shared_intermediate_size),
  'granite.attention.head_count': value.uint32(config.num_attention_heads),
  'granite.attention.head_count_kv': value.uint32(config.num_key_value_heads),
  'granite.attention.layer_norm_rms_epsilon': value.float32(config.rms_norm_eps),
  'granite.rope.dimension_count': value.uint32(config.hidden_size / config.num_attention_heads),
  'granite.rope.freq_base': value.float32(config.rope_theta),
  'granite.attention.scale': value.float32(config.attention_multiplier),
  'granite.embedding_scale': value.float32(config.embedding_multiplier),
  'granite.residual_scale': value.float32(config.residual_multiplier),
  'granite.logit_scale': value.float32(config.logits_scaling),
})

interface Tokenizer {
  model: { vocab: Record<string, number>; merges: [string, string][] }
  added_tokens: { id: number; content: string; special: boolean }[]
}

function tokenizerMetadata({ model, added_tokens }: Tokenizer, config: Config) {
  const tokens: string[] = []
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token
  const types = tokens.map(() => TOKEN_TYPE.normal)
  for (const { id, content, special } of added_tokens) {
    tokens[id] = content
    // Servers leave control tokens out of an answer, so `<tool_call>` must not be one.
    types[id] = special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined
  }
  const merges = model.merges.map((pair) => pair.join(' '))
  return {
    'tokenizer.ggml.model': value.string('gpt2'),
    // llama.cpp's name for the pattern by which this tokenizer splits text into words.
    'tokenizer.ggml.pre': value.string('dbrx'),
    'tokenizer.ggml.tokens': value.array(VALUE_TYPE.string, tokens.map(string)),
    'tokenizer.ggml.token_type': value.array(VALUE_TYPE.int32, types.map(uint32)),
    'tokenizer.ggml.merges': value.array(VALUE_TYPE.string, merges.map(string)),
    'tokenizer.ggml.bos_token_id': value.uint32(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': value.uint32(config.eos_token_id),
    'tokenizer.ggml.padding_token_id': value.uint32(config.pad_token_id),
    'tokenizer.ggml.add_bos_token': value.bool(false),
  }
}

/** There is no output tensor, because the model uses its embeddings for that too. */
function graniteTensors(weights: (name: string) => Tensor, config: Config) {
  const tensors: Record<string, Tensor> = {
    token_embd: weights('embed_tokens'),
    output_norm: weights('norm'),
  }
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = (name: string) => weights(`layers.${index}.${name}`)
    const [gate, up] = splitRows(layer('shared_mlp.input_linear'), 2)
    const block = {
      attn_norm: layer('input_layernorm'),
      attn_q: interleaveHeads(layer('self_attn.q_proj'), config.num_attention_heads),
      attn_k: interleaveHeads(layer('self_attn.k_proj'), config.num_key_value_heads),
      attn_v: layer('self_attn.v_proj'),
      attn_output: layer('self_attn.o_proj'),
      ffn_norm: layer('post_attention_layernorm'),
      ffn_gate: gate,
      ffn_up: up,
      ffn_down: layer('shared_mlp.output_linear'),
    }
    for (const [name, tensor] of Object.entries(block)) tensors[`blk.${index}.${name}`] = tensor
  }
  return tensors
}

function splitRows({ shape: [rows, columns], data }: Tensor, parts: number): Tensor[] {
  const bytes = data.length / parts
  return Array.from({ length: parts }, (_, part) => ({
    shape: [rows / parts, columns],
    data: data.subarray(part * bytes, (part + 1) * bytes),
  }))
}

/** Rotary embedding pairs row i of a head with row i + half. llama.cpp wants each pair adjacent. */
function interleaveHeads(tensor: Tensor, heads: number): Tensor {
  const rows = splitRows(tensor, heads).flatMap((head) => {
    const [first, second] = splitRows(head, 2).map((half) => splitRows(half, half.shape[0]))
    return first.flatMap((row, index) => [row.data, second[index].data])
  })
  return { shape: tensor.shape, data: Buffer.concat(rows) }
}

function encodeGguf(metadata: Record<string, Buffer>, tensors: Record<string, Tensor>) {
  const counts = [tensors, metadata].map((table) => uint64(Object.keys(table).length))
  const header = [Buffer.from('GGUF'), uint32(3), ...counts]
  for (const [key, encoded] of Object.entries(metadata)) header.push(string(key), encoded)

  const body: Buffer[] = []
  let offset = 0
  for (const [name, { shape, data }] of Object.entries(tensors)) {
    // llama.cpp takes the weights of a norm only as float32.
    const [type, bytes] =
      shape.length === 1 ? [TENSOR_TYPE.f32, toFloat32(data)] : [TENSOR_TYPE.bf16, data]
    header.push(string(`${name}.weight`), uint32(shape.length), ...shape.toReversed().map(uint64))
    header.push(uint32(type), uint64(offset))
    body.push(bytes, padding(bytes))
    offset += bytes.length + padding(bytes).length
  }
  const head = Buffer.concat(header)
  return [head, padding(head), ...body]
}

/** A bfloat16 is the upper half of a float32. */
const toFloat32 = (data: Buffer) =>
  Buffer.concat(
    Array.from({ length: data.length / 2 }, (_, at) => uint32(data.readUInt16LE(at * 2) << 16)),
  )

const padding = (bytes: Buffer) => Buffer.alloc(-bytes.length & (ALIGNMENT - 1))
const uint32 = (number: number) => Buffer.from(Uint32Array.of(number).buffer)
const uint64 = (number: number) => Buffer.from(BigUint64Array.of(BigInt(number)).buffer)
const float32 = (number: number) => Buffer.from(Float32Array.of(number).buffer)
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)])
const typed = (type: number, bytes: Buffer[]) => Buffer.concat([uint32(type), ...bytes])

/** Metadata values, each of which starts with its type. */
const value = {
  uint32: (number: number) => typed(VALUE_TYPE.uint32, [uint32(number)]),
  float32: (number: number) => typed(VALUE_TYPE.float32, [float32(number)]),
  bool: (flag: boolean) => typed(VALUE_TYPE.bool, [Buffer.of(Number(flag))]),
  string: (text: string) => typed(VALUE_TYPE.string, [string(text)]),
  array: (itemType: number, items: Buffer[]) =>
    typed(VALUE_TYPE.array, [uint32(itemType), uint64(items.length), ...items]),
}
