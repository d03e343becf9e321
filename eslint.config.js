import { readdirSync } from 'node:fs'
import js from '@eslint/js'
import vue from 'eslint-plugin-vue'
import globals from 'globals'
import ts from 'typescript-eslint'

const layer = (name) => `(^@|\\.\\./)${name}(/|$)`
const forbid = (regex, message, allowTypeImports = false) => ({ regex, message, allowTypeImports })
const imports = (files, ...patterns) => ({
  files: [`src/${files}`],
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
})

/** Each folder may import only from those before it. docs/architecture.md says what they contain. */
const LAYERS = {
  core: 'util schema store api schedule reply harness llm policy delivery runs tasks actions agent inbound runner transfer review',
  host: 'base sqlite search readers tools watch mcp events mail webhooks channels on-device providers profile',
  renderer: 'styles ui background state cards',
}

/** The rules for one of the top folders of `src`, and for each layer within it. */
function layered(top, ...patterns) {
  const layers = LAYERS[top]?.split(' ') ?? []
  const entries = readdirSync(new URL(`src/${top}`, import.meta.url), { withFileTypes: true })
  const unlisted = entries.filter(({ name }) => !layers.includes(name))
  if (top === 'core' && unlisted.length > 0)
    throw new Error(`Add src/core/${unlisted[0].name} to LAYERS.`)

  // A file in a layer's subfolder needs one more `../` to leave the layer.
  const ofLayer = (name, index) =>
    [1, 2].map((depth) => {
      const allowed = [...layers.slice(0, index + 1), '\\.\\.'].join('|')
      const regex = `^((\\.\\./){${depth}}|@${top}/)(?!(${allowed})(/|$))`
      const message = `${top}/${name} may import only from the layers before it. See LAYERS.`
      return imports(
        `${top}/${name}/${'*/'.repeat(depth - 1)}*`,
        ...patterns,
        forbid(regex, message),
      )
    })
  return [imports(`${top}/**`, ...patterns), ...layers.flatMap(ofLayer)]
}

const noElectron = forbid('^electron', 'Only main and preload use Electron. Take it as an option.')
const noNode = forbid('^node:', 'This code also runs in a browser. Put Node work behind the host.')
const noLayers = (...names) =>
  forbid(names.map(layer).join('|'), 'Imports point at core. Move what is shared there.')

export default ts.config(
  { ignores: ['out', 'dist', 'test-results', 'playwright-report'] },
  js.configs.recommended,
  ts.configs.strict,
  vue.configs['flat/essential'],
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ['**/*.vue'], languageOptions: { parserOptions: { parser: ts.parser } } },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['src/**', 'eval/**'],
    rules: {
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['src/**'],
    ignores: ['src/core/store/queries.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            "ObjectExpression:has(> Property[key.name='table']):has(> Property[key.name='index'])",
          message: 'Use a named query from core/store/queries.ts.',
        },
      ],
    },
  },
  { files: ['tests/**', 'bench/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  layered(
    'core',
    noElectron,
    noNode,
    noLayers('host', 'main', 'preload', 'renderer', 'cli'),
    forbid('^(vue|pinia)$', 'Core runs without a page. Keep Vue in the renderer.'),
  ),
  {
    files: ['src/core/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        ...['window', 'document', 'localStorage', 'indexedDB', 'process', 'Buffer'].map((name) => ({
          name,
          message: 'Core runs under every runner. Hand it what it needs through a port.',
        })),
      ],
    },
  },
  layered('host', noElectron, noLayers('main', 'preload', 'renderer', 'cli')),
  layered('cli', noElectron, noLayers('main', 'preload', 'renderer')),
  layered('main', noLayers('renderer', 'cli')),
  layered('preload', noLayers('host', 'main', 'renderer', 'cli')),
  layered(
    'renderer',
    noElectron,
    noNode,
    noLayers('main', 'cli'),
    forbid(`${layer('host')}|${layer('preload')}`, 'The page takes only types from here.', true),
  ),
)
