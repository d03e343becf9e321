/** False tells electron-builder to neither rebuild nor collect node_modules: main is bundled. */
export default () => false
