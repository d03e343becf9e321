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

/** `list.products`, for a `for-each` that is one variable. */
export const listName = (template: string): string | undefined =>
  onlyVariableIn(template)?.replace(/^steps\./, '')

export function describeList(template: string): string {
  const name = listName(template)
  return name ? `each of ${name}` : 'each item'
}
