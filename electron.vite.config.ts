import { readdirSync } from 'node:fs'
import { resolve } from 'node:path'
import tailwind from '@tailwindcss/vite'
import vue from '@vitejs/plugin-vue'
import { defineConfig } from 'electron-vite'
import type { Plugin } from 'vite'
import { alias } from './scripts/layers.js'

// Inline styles are for highlighted code and for the [html] card, whose frame inherits this policy.
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self'",
  "manifest-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ')

/** The policy travels in each page, so it holds on the desktop, in a browser and from the cache. */
const contentSecurityPolicy: Plugin = {
  name: 'content-security-policy',
  transformIndexHtml: () => [
    { tag: 'meta', attrs: { 'http-equiv': 'Content-Security-Policy', content: POLICY } },
  ],
}

/** KaTeX lists each font in three formats, and every browser takes the first. */
const woff2Only: Plugin = {
  name: 'woff2-only',
  enforce: 'pre',
  transform: (code, id) =>
    id.endsWith('katex.min.css')
      ? code.replace(/,url\([^)]+\) format\("(woff|truetype)"\)/g, '')
      : null,
}

const pages = readdirSync('src/renderer')
  .filter((name) => name.endsWith('.html'))
  .map((name) => resolve('src/renderer', name))

export default defineConfig({
  main: {
    resolve: { alias },
    // Bundled libraries load faster, and leave SQLite as the only package in the installers.
    build: {
      externalizeDeps: false,
      license: { fileName: 'licenses.md' },
      rolldownOptions: { output: { chunkFileNames: '[name]-[hash].js' } },
    },
  },
  preload: {
    resolve: { alias },
    // A sandboxed preload can be neither a module nor require a package.
    build: { externalizeDeps: false, rolldownOptions: { output: { format: 'cjs' } } },
  },
  renderer: {
    resolve: { alias },
    plugins: [vue(), woff2Only, tailwind(), contentSecurityPolicy],
    build: {
      // Browser mode serves the same files to browsers older than Electron's.
      target: 'es2023',
      minify: true,
      assetsInlineLimit: 0,
      rolldownOptions: { input: pages },
    },
  },
})
