import { truncateSync, writeFileSync } from 'node:fs'

const WIDTH = 320
const CONTROL = ['<unk>', '<s>', '<|im_end|>', '<|im_start|>']
const BYTES = Array.from({ length: 256 }, (_, byte) => {
  return `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`
})
const TOKENS = [...CONTROL, ...BYTES, '▁', '▁l', '▁la']
const TEMPLATE =
  '{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}'

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const f32 = (value: number) => Buffer.from(Float32Array.of(value).buffer)
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])

/** GGUF's numbers for the types of metadata. */
const typed = {
  count: (value: number) => [u32(4), u32(value)],
  real: (value: number) => [u32(6), f32(value)],
  text: (value: string) => [u32(8), text(value)],
  list: (type: number, items: Buffer[]) => [u32(9), u32(type), u64(items.length), ...items],
}

function headerOf(tensors: [string, number[]][], contextTokens: number, feedForward: number) {
  const kindOf = (token: string) => (CONTROL.includes(token) ? 3 : BYTES.includes(token) ? 6 : 1)
  const metadata = Object.entries({
    'general.architecture': typed.text('llama'),
    'llama.context_length': typed.count(contextTokens),
    'llama.embedding_length': typed.count(WIDTH),
    'llama.block_count': typed.count(1),
    'llama.feed_forward_length': typed.count(feedForward),
    'llama.attention.head_count': typed.count(5),
    'llama.attention.layer_norm_rms_epsilon': typed.real(1e-5),
    'tokenizer.ggml.model': typed.text('llama'),
    'tokenizer.ggml.tokens': typed.list(8, TOKENS.map(text)),
    'tokenizer.ggml.token_type': typed.list(5, TOKENS.map(kindOf).map(u32)),
    'tokenizer.chat_template': typed.text(TEMPLATE),
  })
  const parts = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)]
  for (const [key, value] of metadata) parts.push(text(key), ...value)
  let dataBytes = 0
  for (const [name, shape] of tensors) {
    parts.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(dataBytes))
    dataBytes += 4 * shape.reduce((a, b) => a * b)
  }
  const header = Buffer.concat(parts)
  return { header: Buffer.concat([header, Buffer.alloc(-header.length & 31)]), dataBytes }
}

/**
 * Writes a real model of 2.5 MB that llama.cpp runs. Whatever it is asked, it says " la" until it is
 * stopped. A large `feedForward` makes the file huge, with a hole in place of the weights.
 */
export function writeTinyModel(file: string, { contextTokens = 8_192, feedForward = 32 } = {}) {
  const square = (name: string): [string, number[]] => [`blk.0.attn_${name}`, [WIDTH, WIDTH]]
  const tensors: [string, number[]][] = [
    ['token_embd', [WIDTH, TOKENS.length]],
    ['output_norm', [WIDTH]],
    ['output', [WIDTH, TOKENS.length]],
    ['blk.0.attn_norm', [WIDTH]],
    ['blk.0.ffn_norm', [WIDTH]],
    ...['q', 'k', 'v', 'output'].map(square),
    ['blk.0.ffn_gate', [WIDTH, feedForward]],
    ['blk.0.ffn_up', [WIDTH, feedForward]],
    ['blk.0.ffn_down', [feedForward, WIDTH]],
  ]
  const { header, dataBytes } = headerOf(tensors, contextTokens, feedForward)
  const embeddingsAndNorm = new Float32Array(WIDTH * (TOKENS.length + 1)).fill(1)
  const output = new Float32Array(WIDTH * TOKENS.length).fill(1, -WIDTH)
  const weights = [embeddingsAndNorm, output].map((values) => Buffer.from(values.buffer))
  writeFileSync(file, Buffer.concat([header, ...weights]))
  // The remaining weights are zero, so the one layer changes nothing.
  truncateSync(file, header.length + dataBytes)
  return file
}
