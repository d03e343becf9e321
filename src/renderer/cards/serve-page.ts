import { createBirpc } from 'birpc'

/** In a worker, answers the page's calls to `functions`. */
export function servePage(functions: object): void {
  createBirpc(functions, {
    post: (message) => postMessage(message),
    on: (listener) => addEventListener('message', ({ data }) => listener(data)),
  })
}
