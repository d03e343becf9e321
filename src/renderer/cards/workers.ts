import { createBirpc, type BirpcReturn } from 'birpc'
import type { Highlighter } from './highlight.worker'
import type { Styler } from './styles.worker'

/** Both jobs load a large library and can take long, so neither is done on the page's thread. */
function onFirstUse<T extends object>(start: () => Worker): () => BirpcReturn<T> {
  let remote: BirpcReturn<T> | undefined
  return () => {
    if (remote) return remote
    const worker = start()
    return (remote = createBirpc<T>(
      {},
      {
        post: (message) => worker.postMessage(message),
        on: (listener) => worker.addEventListener('message', ({ data }) => listener(data)),
      },
    ))
  }
}

export const highlighter = onFirstUse<Highlighter>(
  () => new Worker(new URL('./highlight.worker.ts', import.meta.url), { type: 'module' }),
)

export const styler = onFirstUse<Styler>(
  () => new Worker(new URL('./styles.worker.ts', import.meta.url), { type: 'module' }),
)
