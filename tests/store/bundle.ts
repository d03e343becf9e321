import { build, type Rolldown } from 'vite'
import { alias } from '../../scripts/layers.js'

/** One file of the source as a script, for a page (`iife`) or for another Node process (`es`). */
export async function bundle(entry: string, format: 'iife' | 'es') {
  const result = await build({
    configFile: false,
    logLevel: 'silent',
    resolve: { alias },
    ssr: { noExternal: ['zod'] },
    build: {
      write: false,
      minify: false,
      ssr: format === 'es',
      lib: { entry, name: 'subject', formats: [format] },
    },
  })
  return ([result].flat()[0] as Rolldown.RolldownOutput).output[0].code
}
