import daisyui from 'daisyui'
import { compile } from 'tailwindcss'
import tailwind from 'tailwindcss/index.css?raw'
import themes from '../styles/themes.css?raw'
import { servePage } from './serve-page'

// The app's own stylesheet holds only the classes that the app uses. A reply may use any.
const compiler = compile(
  `${tailwind}
  @plugin 'daisyui' { themes: false; logs: false; exclude: rootcolor, rootscrollgutter; }
  @theme { --font-sans: 'Inter Variable', system-ui, sans-serif; }
  ${themes}
  @layer base {
    * { border-color: var(--color-base-300); }
    body { display: flow-root; color: var(--color-base-content); font-size: 0.875rem; }
  }`,
  { loadModule: async (path, base) => ({ path, base, module: daisyui }) },
)

const functions = {
  stylesFor: async (classes: string[]): Promise<string> => (await compiler).build(classes),
}

export type Styler = typeof functions
servePage(functions)
