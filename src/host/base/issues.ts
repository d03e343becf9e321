import type { z } from 'zod'

const MAX_ISSUES = 3

/** What is wrong with some input, each problem after the path to it. */
export function describeIssues({ issues }: z.core.$ZodError): string {
  return issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join('; ')
}
