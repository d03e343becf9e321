import { fileURLToPath } from 'node:url'

const layer = (name) => fileURLToPath(new URL(`../src/${name}`, import.meta.url))

/** How every build and the tests resolve an import of another layer. */
export const alias = {
  '@core': layer('core'),
  '@host': layer('host'),
  '@renderer': layer('renderer'),
}
