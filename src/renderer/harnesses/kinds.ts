import { onlyVariableIn } from '@core/harness/template'
import type { HarnessStep } from '@core/schema'
import { Bot, Hand, SquareTerminal, Wrench } from '@lucide/vue'
import type { Component } from 'vue'

export const STEP_KINDS: Record<HarnessStep['kind'], { label: string; icon: Component }> = {
  agent: { label: 'Agent step', icon: Bot },
  tool: { label: 'Tool step', icon: Wrench },
  command: { label: 'Command step', icon: SquareTerminal },
  approval: { label: 'Approval step', icon: Hand },
}

/** "each of list.products", for a step's `for-each`. */
export function describeList(template: string): string {
  const variable = onlyVariableIn(template)
  return variable ? `each of ${variable.replace(/^steps\./, '')}` : 'each item'
}
