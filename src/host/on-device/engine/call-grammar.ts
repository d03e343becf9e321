import { LlamaGrammar, LlamaText, type Llama } from 'node-llama-cpp'
import type { JsonObject } from '@core/records'
import { schemaGrammar } from './schema-grammar'

/** Marks the end of the arguments. The grammar allows it nowhere inside them. */
const END = '\n\n\n\n'

/**
 * The build puts this in place of node-llama-cpp's class of the same name, whose grammar makes
 * every property required and allows only `null` for a schema that it does not know, such as `anyOf`.
 */
export class FunctionCallParamsGrammar extends LlamaGrammar {
  constructor(llama: Llama, _tools: unknown, _wrapper: unknown, _name: string, schema: JsonObject) {
    super(llama, {
      grammar: `root ::= arguments ${JSON.stringify(END)}\n${schemaGrammar(schema)}`,
      stopGenerationTriggers: [LlamaText(END)],
      trimWhitespaceSuffix: true,
    })
  }

  parseParams(text: string): { params: unknown; raw: string } {
    return { params: JSON.parse(text), raw: text.trimEnd() }
  }
}
