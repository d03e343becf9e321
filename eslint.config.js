import js from '@eslint/js'
import vue from 'eslint-plugin-vue'
import globals from 'globals'
import ts from 'typescript-eslint'

const layer = (name) => `(^@|\\.\\./)${name}(/|$)`
const forbid = (regex, message, allowTypeImports = false) => ({ regex, message, allowTypeImports })
const imports = (folder, ...patterns) => ({
  files: [`src/${folder}/**`],
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
})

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
  { files: ['tests/**', 'bench/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  imports(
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
  imports('host', noElectron, noLayers('main', 'preload', 'renderer', 'cli')),
  imports('cli', noElectron, noLayers('main', 'preload', 'renderer')),
  imports('main', noLayers('renderer', 'cli')),
  imports('preload', noLayers('host', 'main', 'renderer', 'cli')),
  imports(
    'renderer',
    noElectron,
    noNode,
    noLayers('main', 'cli'),
    forbid(`${layer('host')}|${layer('preload')}`, 'The page takes only types from here.', true),
  ),
)
