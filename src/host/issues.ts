import type { ZodError } from 'zod'

const MOST_TOLD = 3

/** What is wrong with some input, each problem after the path to it. */
export function describeIssues({ issues }: ZodError): string {
  return issues
    .slice(0, MOST_TOLD)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join('; ')
}
