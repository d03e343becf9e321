declare module 'daisyui' {
  import type { Config } from 'tailwindcss'

  const plugin: Config
  export default plugin
}
