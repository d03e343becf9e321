import { LlamaGrammar, LlamaText, type ChatWrapper, type Llama } from 'node-llama-cpp'
import { parseExact, parseObject, type JsonObject } from '@core/util/json'
import { schemaGrammar } from './schema-grammar'

/** Marks the end of the arguments. The grammar allows it nowhere inside them. */
const END = '\n\n\n\n'

/**
 * The build puts this in place of node-llama-cpp's class of the same name, whose grammar makes
 * every property required and allows only `null` for a schema that it does not know, such as `anyOf`.
 */
export class FunctionCallParamsGrammar extends LlamaGrammar {
  constructor(
    llama: Llama,
    _tools: unknown,
    wrapper: ChatWrapper,
    _name: string,
    schema: JsonObject,
  ) {
    // A model closes the arguments and the call around them with one token, such as `"}}`. If that
    // were refused, its next choice would be a comma, and it would fill in every optional argument.
    const [closer] = /^[})]/.exec(wrapper.settings.functions.call.suffix.toString()) ?? []
    const ending = `${closer ? `"${closer}"?` : ''} ${JSON.stringify(END)}`
    super(llama, {
      grammar: `root ::= arguments ${ending}\n${schemaGrammar(schema)}`,
      stopGenerationTriggers: [LlamaText(END)],
      trimWhitespaceSuffix: true,
    })
  }

  parseParams(text: string): { params: unknown; raw: string } {
    const written = text.trimEnd()
    const raw = parseObject(written) ? written : written.slice(0, -1)
    return { params: parseExact(raw), raw }
  }
}
