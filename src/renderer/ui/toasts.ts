import { messageOf } from '@core/util/errors'
import { shallowReactive } from 'vue'

interface Toast {
  text: string
  tone: 'info' | 'error'
  undo?: () => unknown
}

interface Toasts {
  toasts: readonly Toast[]
  show(text: string, options?: Pick<Toast, 'undo'>): void
  fail(error: unknown): void
  /** Runs `work` and shows its failure, in which case the result is undefined. */
  attempt<T>(work: () => T | Promise<T>): Promise<T | undefined>
  dismiss(toast: Toast): void
}

const SHOWN_MS = { info: 8_000, error: 15_000 }
const MOST_SHOWN = 4

const toasts = shallowReactive<Toast[]>([])

function dismiss(toast: Toast): void {
  if (toasts.includes(toast)) toasts.splice(toasts.indexOf(toast), 1)
}

function add(toast: Toast): void {
  if (toasts.push(toast) > MOST_SHOWN) toasts.shift()
  setTimeout(() => dismiss(toast), SHOWN_MS[toast.tone])
}

const fail = (error: unknown): void => add({ text: messageOf(error), tone: 'error' })

export const useToasts = (): Toasts => ({
  toasts,
  dismiss,
  fail,
  show: (text, options) => add({ text, tone: 'info', ...options }),
  async attempt(work) {
    try {
      return await work()
    } catch (error) {
      fail(error)
      return undefined
    }
  },
})
