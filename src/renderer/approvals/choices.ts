import { isCommandTool } from '@core/policy/commands'
import type { Ask, Decision, Run } from '@core/schema'

export interface Choice {
  decision: Decision
  label: string
  /** What choosing it commits the user to. */
  title?: string
}

/** The answers that an ask takes. The first is the likely one, and the last says no. */
export function choicesFor(ask: Ask, run: Run): Choice[] {
  switch (ask.kind) {
    case 'unknown':
      return [
        { decision: 'once', label: 'Run it again' },
        { decision: 'done', label: 'Treat as done' },
        { decision: 'reject', label: 'Stop the run' },
      ]
    case 'step':
      return [
        { decision: 'once', label: 'Continue' },
        { decision: 'reject', label: 'Stop the run' },
      ]
    case 'task':
      return [
        { decision: 'once', label: ask.name === 'edit_task' ? 'Save the change' : 'Schedule it' },
        { decision: 'reject', label: 'Reject' },
      ]
    case 'tool': {
      const always: Choice = {
        decision: 'always',
        label: `Always${isCommandTool(ask.name) ? ' this command,' : ''} for this ${run.taskId === null ? 'session' : 'task'}`,
        title: `Grants ${ask.grant}`,
      }
      const unsandboxed: Choice = {
        decision: 'unsandboxed',
        label: 'Once, without the sandbox',
        title: 'It can then do anything that you can on the computer that runs Zod',
      }
      return [
        { decision: 'once', label: 'Allow once' },
        ...(ask.grant ? [always] : []),
        ...(ask.sandboxed ? [unsandboxed] : []),
        { decision: 'reject', label: 'Reject' },
      ]
    }
  }
}
