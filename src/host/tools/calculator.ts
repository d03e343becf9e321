import { z } from 'zod'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { createJobPool } from '../base/job-pool'
import type * as Calculator from './calculator.jobs'
import { defineTool, type Tool } from './tool'

const MAX_EXPRESSION_LENGTH = 2_000
const TIME_LIMIT_MS = 2_000

export function calculator(context: HostContext): Tool {
  const pool = createJobPool<typeof Calculator>(context, {
    module: 'calculator',
    processes: 1,
    memoryMb: 300,
  })
  context.onClose(pool.close)
  return defineTool({
    name: 'calculator',
    description: 'Evaluate maths, with units: "2^10 / 3", "5 km to mi".',
    effect: 'read',
    input: { expression: z.string() },
    async run({ expression }, _access, signal) {
      if (expression.trim() === '') throw new InputError('The expression is empty.')
      if (expression.length > MAX_EXPRESSION_LENGTH) {
        throw new InputError(`The expression is longer than ${MAX_EXPRESSION_LENGTH} characters.`)
      }
      return pool.run('calculate', [expression], {
        what: 'The calculation',
        timeLimitMs: TIME_LIMIT_MS,
        signal,
      })
    },
  })
}
