import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { decide, keepGoing, retryRun } from '@core/actions/runs'
import { forecastOf } from '@core/agent/forecast'
import { harnessProblems } from '@core/harness/check'
import { itemsOf } from '@core/harness/data'
import { readOutput } from '@core/harness/output'
import { saveHarness } from '@core/harness/save'
import { fill, fillArguments } from '@core/harness/template'
import { sampleOf } from '@core/llm/demo/sample'
import { fit } from '@core/llm/fit'
import { harnessAccess } from '@core/policy/access'
import { allowCommands } from '@core/policy/commands'
import { readRun } from '@core/runs/report'
import { transact } from '@core/store/transact'
import type { TaskDraft } from '@core/tasks/draft'
import { harnessToYaml, readTaskFile } from '@core/transfer/task-file'
import { anthropicStream, outputText, responsesStream, serveApi } from '../models/api-server'
import { gate } from '../support/gate'
import type { ProviderRequest, Script } from '../support/provider'
import { call, testWorld } from './world'

const read = (steps: string) =>
  readTaskFile(`harnesses:\n- name: h\n  steps:\n${steps}`, []).harnesses[0]!
const asked = ({ prompt }: ProviderRequest) => prompt.split('\n\n### File')[0]!
const echo: Script = (request) => `<${asked(request)}>`

async function withSteps(steps: string, script = echo, more: Partial<TaskDraft> = {}) {
  const world = await testWorld(script)
  const harness = await saveHarness(world, read(steps))
  await allowCommands(
    world.host.fetch,
    harnessAccess(harness).map(({ id }) => id),
  )
  const task = await world.addTask({ name: 'T', prompt: 'a\nb\nc', harnessId: harness.id, ...more })
  return {
    ...{ world, task },
    run: (options = {}) => world.runNow(task.id, options),
    prompts: () => world.provider.requests.map(asked),
    steps: async (id: string) => (await readRun(world.store, id))!.report.harness!.steps,
    file: (name: string) => join(world.folder, name),
  }
}

const LIST = `
  - name: list
    prompt: 'List: {{input}}'
    output:
      type: object
      required: [products, total]
      properties:
        products: { type: array, items: { type: string } }
        total: { type: number, minimum: 0 }
        note: { type: [string, null] }`
const SCHEMA = (read(LIST).steps[0] as { output: Record<string, unknown> }).output
const DATA = { products: ['pump'], total: 5 }
const JSON_TEXT = JSON.stringify(DATA)

describe('output', () => {
  test.each([
    JSON_TEXT,
    `\`\`\`json\n${JSON_TEXT}\n\`\`\``,
    `Sure [1], see [this](a.b) {for one}:\n\`\`\`\n${JSON_TEXT}\n\`\`\`\nAnything else?`,
    `<thinking>Maybe {"products": [], "total": 1</thinking>${JSON_TEXT}`,
    `${JSON.stringify(SCHEMA)}\n${JSON_TEXT}\nThat is, ${JSON_TEXT}`,
    '{"products": ["pump",], "total": "5",}',
  ])('is read as models write it (%#)', (text) => {
    expect(readOutput(text, SCHEMA)).toEqual({ value: DATA })
  })

  test.each([
    ['Five pumps.', 'holds no JSON'],
    [`{"result": ${JSON_TEXT}, "more": [`, 'ends before its brackets are closed'],
    ["{'products': [], 'total': 5}", 'not valid'],
    [`${JSON_TEXT} or {"products": [], "total": 0}`, 'several different'],
    ['{"products": [], "total": "$5"}', 'At "total": Type "string" is invalid. Expected "number".'],
    ['{"products": [3]}', /required property "total".*At "products.0"/],
    [JSON.stringify(SCHEMA), 'a schema, and not the data'],
  ])('is never guessed (%#)', (text, reason) => {
    expect(readOutput(text, SCHEMA).misfit).toMatch(reason)
  })

  test('a closed object names its stray field, and not its good ones', () => {
    const closed = { ...SCHEMA, additionalProperties: false }
    const misfit = (value: object) => readOutput(JSON.stringify(value), closed).misfit
    expect(misfit({ ...DATA, sum: 1 })).toBe('At "sum": This field is not wanted.')
    expect(misfit({ ...DATA, total: -1, sum: 1 })).toBe(
      'At "total": -1 is less than 0. At "sum": This field is not wanted.',
    )
  })

  test('after tools, a misfit is asked for again with its reasons, and no tool runs twice', async () => {
    const answers = [call('calculator', { expression: '2+3' }), '{"products": []}', JSON_TEXT]
    const { world, run } = await withSteps(LIST, (_, index) => answers[index]!)
    const done = await run()
    expect([done.status, JSON.parse(done.reply)]).toEqual(['done', DATA])
    expect(done.usage).toMatchObject({ inputTokens: 30 })
    const [first, , again] = world.provider.requests
    expect(first!.messages[0]!.content).toContain(JSON.stringify(SCHEMA))
    expect(again).toMatchObject({
      tool_choice: 'none',
      prompt: expect.stringContaining('required property "total"'),
    })
  })

  test('three misfits fail the step, and a retry asks again', async () => {
    const { world, run } = await withSteps(LIST, (_, index) => (index < 3 ? 'No.' : JSON_TEXT))
    const failed = await run()
    expect(failed.error?.message).toMatch(/^Step "list" failed: After 3 tries.*holds no JSON/)
    expect((await world.finish(await retryRun(world, failed.id))).status).toBe('done')
    expect(world.provider.requests).toHaveLength(4)
  })

  const SAYS = {
    anthropic: ['/v1/messages', (text: string) => anthropicStream([{ type: 'text', text }])],
    responses: ['/v1/responses', (text: string) => responsesStream([outputText(text)])],
    ollama: ['/api/chat', (content: string) => ({ lines: [{ message: { content }, done: true }] })],
  } as const

  test.each(['anthropic', 'responses', 'ollama'] as const)(
    'is asked again over %s',
    async (protocol) => {
      const [path, says] = SAYS[protocol]
      const { baseUrl, bodies } = await serveApi({
        [path]: (_, n) => says(n ? JSON_TEXT : 'Five.'),
      })
      const { world, run } = await withSteps(LIST, echo, { model: { providerId: 'a', model: 'm' } })
      const provider = { id: 'a', name: 'A', preset: 'custom', models: [{ id: 'm' }] }
      await transact(world.store, (tx) => tx.put('providers', { ...provider, baseUrl, protocol }))
      expect(JSON.parse((await run()).reply)).toEqual(DATA)
      expect(JSON.stringify(bodies(path)[1])).toMatch(/List: a.*Five\..*It holds no JSON/)
    },
  )

  test("a tool's output is checked, and a retry reads it again", async () => {
    const { world, run, file } = await withSteps(
      '  - { name: a, tool: read_file, arguments: { path: n.txt }, output: { type: number } }',
    )
    writeFileSync(file('n.txt'), 'soon')
    const { id, error } = await run()
    expect(error?.message).toContain('does not fit the schema')
    writeFileSync(file('n.txt'), '5\n')
    expect((await world.finish(await retryRun(world, id))).reply).toBe('5')
  })

  test('a small context never keeps a correction without its prompt', () => {
    const { turns } = fit(
      [
        { role: 'user', text: 'Read this. '.repeat(200) },
        { role: 'assistant', text: 'No.' },
        { role: 'user', text: 'Again.', continues: true },
      ],
      100,
    )
    expect(turns).toHaveLength(3)
  })

  test("the demo's sample fits its schema", () => {
    const schema = {
      ...{ type: 'object', required: ['day', 'kind', 'rows'] },
      $defs: { row: { properties: { n: { type: 'integer', exclusiveMinimum: 4 } } } },
      properties: {
        day: { type: 'string', format: 'date' },
        kind: { enum: ['a', 'b'] },
        rows: { type: 'array', minItems: 4, items: { $ref: '#/$defs/row' } },
      },
    }
    expect(readOutput(JSON.stringify(sampleOf(schema)), schema).misfit).toBeUndefined()
  })
})

describe('fields and conditions', () => {
  const PRICES = `${LIST}
  - { name: each, for-each: '{{steps.list.products}}', prompt: 'Describe {{item}}' }
  - name: alert
    when: { step: list, field: total, above: 100 }
    prompt: '{{steps.list.products.1}}{{steps.list.note}} of {{steps.list.products.length}}: {{steps.each}}'`
  const listing =
    (total: number): Script =>
    (request, index) =>
      index === 0 ? JSON.stringify({ products: ['pump', 'hose'], total }) : echo(request, index)

  test('a list is gone through, and a number decides the last step', async () => {
    const results = '## pump\n<Describe pump>\n\n## hose\n<Describe hose>'
    expect((await (await withSteps(PRICES, listing(101))).run()).reply).toBe(
      `<hose of 2: ${results}>`,
    )
    const { run, steps } = await withSteps(PRICES, listing(100))
    const { id, reply } = await run()
    expect(reply).toBe(results)
    expect((await steps(id))[2]).toMatchObject({
      status: 'skipped',
      output: expect.stringContaining('list.total is above 100, and that is "100"'),
    })
  })

  test.each([
    ["prompt: '{{steps.json.totl}}'", '{{steps.json}} has no field "totl". It has total, rows.'],
    ["prompt: '{{steps.json.rows.2}}'", 'is a list of 1'],
    ["prompt: '{{steps.json.total.x}}'", 'is not JSON'],
    ["prompt: '{{event.path}}'", 'no event started this run'],
    ['prompt: x, when: { step: json, field: total, below: 5 }', 'json.total is "1,500"'],
    ["prompt: x, for-each: '{{steps.json.rows.0}}'", 'is not a list'],
  ])("what a command's JSON lacks fails the step: %s", async (keys, message) => {
    const { run, prompts } = await withSteps(`
  - { name: json, command: 'echo ''{"total": "1,500", "rows": [{"a": 1}]}''' }
  - { name: use, ${keys} }`)
    expect((await run()).error?.message).toContain(message)
    expect(prompts()).toEqual([])
  })

  test('joined outputs carry their names, except into a command', async () => {
    const { run } = await withSteps(`
  - { name: one, prompt: A }
  - { name: two, prompt: B, needs: [] }
  - { name: cat, command: cat, needs: [one, two] }
  - { name: both, prompt: '{{previous}}', needs: [one, cat] }`)
    expect((await run()).reply).toBe('<## one\n<A>\n\n## cat\n<A>\n\n<B>>')
  })

  test('an argument keeps its type unless the tool wants text, and a long id its digits', async () => {
    const json = '{"id": 1234567890123456789, "total": -5.5, "tags": ["a", "b"]}'
    const { run, steps, file } = await withSteps(
      `
  - { name: get, prompt: x, output: { type: object } }
  - { name: keep, tool: write_file, arguments: { path: a.json, content: '{{steps.get}}' } }
  - { name: row, tool: append_row, arguments: { path: a.csv, row: '{{steps.get}}' } }`,
      () => json,
      { grants: ['write_file'] },
    )
    const row = (await steps((await run()).id))[2]!.toolCalls[0]!.arguments.row
    expect(row).toMatchObject({ total: -5.5, tags: ['a', 'b'] })
    expect(readFileSync(file('a.json'), 'utf8')).toBe(json.replaceAll(' ', ''))
    expect(readFileSync(file('a.csv'), 'utf8')).toBe(
      'id,total,tags\n1234567890123456789,-5.5,"a, b"\n',
    )
  })

  test('inserted text stays text: no secret, no second parameter', () => {
    const values: Record<string, unknown> = {
      ...{ a: '{{sec', b: 'ret.KEY}}', q: 'R&D #1', map: { '{{secret.KEY}}': '{{secret.KEY}}' } },
      escaped: '{"x": "\\u007b{secret.KEY}}"}',
    }
    const lookUp = (name: string) => ({ text: String(values[name]), value: values[name] })
    expect(fill('{{a}}{{b}} {{secret.OWN}}', (name) => lookUp(name).text)).toBe(
      '[secret.KEY] {{secret.OWN}}',
    )
    const given = { url: 'https://a.test/?q={{q}}', body: '{{map}}', headers: '{{escaped}}' }
    expect(fillArguments(given, { properties: { headers: { type: 'object' } } }, lookUp)).toEqual({
      arguments: {
        url: 'https://a.test/?q=R%26D%20%231',
        body: { '[secret.KEY]': '[secret.KEY]' },
        headers: { x: '[secret.KEY]' },
      },
    })
  })

  test.each([
    ['input', 'R%26D%20caf%C3%A9', 'R%26D%20caf%C3%A9'],
    ['input', 'is:open+label:bug&page=2', 'is:open+label:bug&page=2'],
    ['input', 'R&D', 'R%26D'],
    ['input', 'C++', 'C%2B%2B'],
    ['input', '100%', '100%25'],
    ['previous', 'New York\n', 'New%20York'],
    ['steps.a', 'a%20b\n', 'a%20b'],
    ['steps.a', 'a&admin=1', 'a%26admin%3D1'],
    ['steps.a', '%7B%7Bsecret.KEY%7D%7D', '[secret.KEY]'],
    ['steps.a.b', 'a+b%20', 'a%2Bb%2520'],
    ['event', 'a+b', 'a%2Bb'],
  ])('in a query, %s with %j is encoded once', (variable, text, expected) => {
    const lookUp = () => ({ text, value: text, isOwn: variable === 'input' })
    const filled = fillArguments({ url: `https://a.test/?q={{${variable}}}` }, {}, lookUp)
    expect(filled.arguments.url).toBe(`https://a.test/?q=${expected}`)
  })

  test('a value in a JSON text cannot end its string, and a number is text where text is wanted', () => {
    const lookUp = (name: string) =>
      name === 'n' ? { text: '5', value: 5 } : { text: 'a", "b\n', value: 'a", "b\n' }
    const optionalText = { anyOf: [{ type: 'string' }, { type: 'null' }] }
    const given = { body: '{"say": "{{t}}", "n": {{n}}}', id: '{{n}}', count: '{{n}}' }
    expect(fillArguments(given, { properties: { id: optionalText } }, lookUp).arguments).toEqual({
      body: '{"say": "a\\", \\"b\\n", "n": 5}',
      id: '5',
      count: 5,
    })
  })

  test.each([
    ["prompt: '{{steps.list.totl}}'", 'has no field "totl". It has products, total, note.'],
    ["prompt: '{{previous.products.name}}'", 'take an item by its number'],
    ["prompt: '{{item}}'", 'has no for-each'],
    ["prompt: '{{item.name}}', for-each: '{{steps.list.products}}'", 'Its type is string'],
    ["prompt: x, for-each: '{{steps.list.total}}'", 'is not a list'],
    ['prompt: x, for-each: steps.list.products', 'in braces'],
    ["prompt: x, for-each: '{{input}}', max-items: 5000", 'from 1 to 1,000'],
    ["command: 'rm {{item}}', for-each: '{{input}}'", 'its item on standard input'],
    ["tool: run_command, arguments: { command: 'rm {{event.path}}' }", 'never pasted'],
    ['prompt: x, when: { step: list, field: sum, above: 1 }', 'has no field "sum"'],
    ['prompt: x, when: { step: list, above: 1 }', 'Name a field'],
    ["prompt: x, when: { step: list, field: total, above: '1,5' }", 'plain number'],
    ['prompt: x, output: { type: object, requried: [a] }', 'output.requried is not a JSON Schema'],
    ['prompt: x, output: { properties: { a: number } }', 'output.properties.a must be a schema'],
    ['prompt: x, output: { type: text }', '"text" is not one of'],
    ['prompt: x, output: { required: [b], properties: { a: {} } }', 'names "b"'],
    ["prompt: x, output: { pattern: '(' }", 'not a regular expression'],
    ["prompt: x, output: { $ref: '#' }", 'cannot be used'],
  ])('saving refuses %s', (keys, message) => {
    expect(harnessProblems(read(`${LIST}\n  - { name: next, ${keys} }`))).toMatchObject([
      { step: 1, message: expect.stringContaining(message) },
    ])
  })

  test('YAML keeps everything', () => {
    const harness = read(`${PRICES}
  - { name: c, command: cat, for-each: [x, y], max-items: 7, at-once: 1, output: { enum: [1, '2'] } }`)
    expect(harness.steps[3]).toMatchObject({ forEach: 'x\ny', output: { enum: [1, '2'] } })
    expect(readTaskFile(harnessToYaml(harness), []).harnesses).toEqual([harness])
  })
})

describe('for-each', () => {
  const each = (keys = '') => `  - { name: each, for-each: '{{input}}', prompt: '{{item}}'${keys} }`
  const letters = (count: number) => [...'abcdefghij'.slice(0, count)].join('\n')

  test.each([
    ['\uFEFFa\r\n\r\n b \r\n', ['a', 'b']],
    ['1. a\n2. b', ['a', 'b']],
    ['- a\n-5', ['- a', '-5']],
    ['```json\n["a", {"b": 1}]\n```', ['a', { b: 1 }]],
    ['{"a": 1}\n{"a": 2}', ['{"a": 1}', '{"a": 2}']],
  ])('takes a list or lines (%#)', (text, items) => expect(itemsOf(text, 'It')).toEqual(items))

  test('runs three at a time, and keeps the order whichever ends first', async () => {
    let [active, most] = [0, 0]
    const last = gate()
    const { run } = await withSteps(
      `${each()}\n  - { name: cat, command: cat }`,
      async (request) => {
        most = Math.max(most, ++active)
        if (asked(request) === 'f') last.open()
        if (asked(request) < 'c') await last.opened
        active--
        return asked(request).toUpperCase()
      },
      { prompt: letters(6) },
    )
    expect([(await run()).reply, most]).toEqual([letters(6).toUpperCase(), 3])
  })

  test('a list over the limit costs nothing, and an empty one says so', async () => {
    const over = await withSteps(each(', max-items: 2'))
    expect((await over.run()).error?.message).toContain('3 items, and its limit is 2')
    const empty = await withSteps(`
  - { name: list, command: 'echo []' }
  - { name: each, for-each: '{{previous}}', prompt: '{{item}}' }`)
    expect(await empty.run()).toMatchObject({
      status: 'done',
      notes: ['The list of "each" was empty.'],
    })
    expect([over.prompts(), empty.prompts()]).toEqual([[], []])
  })

  test('a failed item stops the rest, and a retry pays only for what is left', async () => {
    const { world, run, prompts, steps } = await withSteps(each(', at-once: 1'), (request, n) =>
      n === 1 ? { status: 401 } : echo(request, n),
    )
    const { id, error } = await run()
    expect(error?.message).toContain('Step "each" failed: Item 2 of 3: ')
    expect((await steps(id))[0]!.items).toMatchObject([
      { label: 'a', status: 'done' },
      { label: 'b', status: 'failed' },
      { status: 'pending' },
    ])
    expect(await world.finish(await retryRun(world, id))).toMatchObject({
      status: 'done',
      flags: [],
    })
    expect(prompts()).toEqual(['a', 'b', 'b', 'c'])
  })

  test('with on-error, a failed item keeps its place and flags the run', async () => {
    const { run } = await withSteps(`
  - name: each
    for-each: '{{input}}'
    command: 'read x; [ "$x" != b ] && echo "$x!"'
    on-error: continue`)
    expect(await run()).toMatchObject({
      reply: expect.stringMatching(/^a!\nError: .*\nc!$/),
      flags: ['step-failed'],
      notes: [expect.stringContaining('1 of 3 items of "each" failed. The first was "b"')],
    })
  })

  test('another for-each goes through the results, and not through the errors', async () => {
    const { run, prompts } = await withSteps(`
  - { name: keep, for-each: '{{input}}', command: grep -v b, on-error: continue }
  - { name: next, for-each: '{{previous}}', prompt: '{{item}}', at-once: 1 }`)
    await run()
    expect(prompts()).toEqual(['a', 'c'])
  })

  test("the run's budget ends it, whatever on-error says", async () => {
    const usage = { inputTokens: 900, outputTokens: 100 }
    const { run, prompts } = await withSteps(
      each(', tools: [], on-error: continue'),
      () => ({ text: 'Done.', usage }),
      { prompt: letters(10), runBudget: { tokens: 5_000 } },
    )
    expect((await run()).error).toMatchObject({ fix: 'budget' })
    expect(prompts().length).toBeLessThan(7)
  })

  test('items ask together, a rehearsal writes nothing, and rows keep their order', async () => {
    const { world, run, file } = await withSteps(`
  - { name: rows, for-each: '{{input}}', tool: append_row, arguments: { path: a.csv, row: { name: '{{item}}' } } }`)
    expect(await run({ rehearse: true })).toMatchObject({ neededGrants: ['append_row'] })
    const waiting = await run()
    expect([waiting.waiting!.asks.length, existsSync(file('a.csv'))]).toEqual([3, false])
    expect((await world.finish(await decide(world, waiting.id, 'once'))).status).toBe('done')
    expect(readFileSync(file('a.csv'), 'utf8')).toBe('name\na\nb\nc\n')
  })

  test('a rehearsal goes on with stand-ins for the data of a command', async () => {
    const { run, prompts } = await withSteps(`
  - { name: ls, command: ls }
  - { name: each, for-each: '{{previous.files}}', prompt: 'See {{item.name}}', when: { step: ls, field: n, above: 1 } }`)
    expect(await run({ rehearse: true })).toMatchObject({
      status: 'done',
      notes: [expect.stringContaining('stand-ins')],
    })
    expect(prompts()).toEqual(['See [item.name]'])
  })

  test("a tool's remarks are no items, and a list that was cut is refused", async () => {
    const over = (tool: string) =>
      withSteps(`
  - { name: list, ${tool} }
  - { name: each, for-each: '{{previous}}', prompt: '{{item}}' }`)
    const listed = await over('tool: list_files')
    expect((await listed.run()).notes).toEqual(['The list of "each" was empty.'])
    writeFileSync(listed.file('a b.txt'), 'x')
    await listed.run()
    expect(listed.prompts()).toEqual([listed.file('a b.txt')])

    const { run, file, prompts } = await over('tool: read_file, arguments: { path: a.txt }')
    writeFileSync(file('a.txt'), '')
    expect((await run()).status).toBe('done')
    writeFileSync(file('a.txt'), `${'x'.repeat(1_999)}\n`.repeat(50))
    expect((await run()).error?.message).toContain('too long and was cut')
    expect(prompts()).toEqual([])
  })

  test('a site in an item is not trusted, and one in the list that the user wrote is', async () => {
    const { run, file } = await withSteps(`
  - { name: list, tool: read_file, arguments: { path: sites.txt } }
  - { name: get, for-each: '{{previous}}', tool: fetch_url, arguments: { url: '{{item}}' } }`)
    writeFileSync(file('sites.txt'), 'https://stranger.invalid/a\n')
    expect((await run()).waiting?.asks).toMatchObject([{ grant: 'fetch_url:stranger.invalid' }])
    const written = read(
      "  - { name: a, for-each: ['https://mine.invalid/'], prompt: '{{item.name}}' }",
    )
    expect(harnessAccess(written).map(({ id }) => id)).toEqual([
      'fetch_url:mine.invalid',
      'fetch_url:www.mine.invalid',
    ])
  })

  test('"Keep going" continues only the item that ran out of rounds', async () => {
    const { world, run, prompts } = await withSteps(each(', rounds: 1, at-once: 1'), (request) =>
      asked(request) !== 'b' || request.tool_choice
        ? 'Short.'
        : request.toolResults.length === 0
          ? call('calculator', { expression: '1' })
          : 'Whole.',
    )
    const cut = await run()
    expect(cut.flags).toEqual(['round-limit'])
    const before = prompts().length
    const { reply } = await world.finish(await keepGoing(world, cut.id))
    expect(reply).toBe('## a\nShort.\n\n## b\nWhole.\n\n## c\nShort.')
    expect(prompts().slice(before)).toEqual(['b'])
  })

  test('a run is quiet only if every item is', async () => {
    const quiet = call('end_run', { outcome: 'quiet' })
    const { world, run } = await withSteps(
      each(),
      (request) => (asked(request) === 'b' ? 'News.' : quiet),
      { onlyIfNews: true },
    )
    expect(await run()).toMatchObject({ status: 'done', reply: '## b\nNews.' })
    world.state.script = () => quiet
    expect((await run()).status).toBe('quiet')
  })

  test('the forecast counts the items', async () => {
    const [one, three] = [await withSteps('  - { name: a, prompt: x }'), await withSteps(each())]
    const tokensOf = async ({ world, task }: typeof one) => (await forecastOf(world, task))!.tokens
    expect(await tokensOf(three)).toBe(3 * (await tokensOf(one)))
  })
})
