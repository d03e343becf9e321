import { createHighlighterCoreSync } from 'shiki/core'
import { createJavaScriptRegexEngine } from 'shiki/engine/javascript'
import c from 'shiki/langs/c.mjs'
import csharp from 'shiki/langs/csharp.mjs'
import css from 'shiki/langs/css.mjs'
import diff from 'shiki/langs/diff.mjs'
import docker from 'shiki/langs/docker.mjs'
import go from 'shiki/langs/go.mjs'
import html from 'shiki/langs/html.mjs'
import ini from 'shiki/langs/ini.mjs'
import java from 'shiki/langs/java.mjs'
import json from 'shiki/langs/json.mjs'
import kotlin from 'shiki/langs/kotlin.mjs'
import markdown from 'shiki/langs/markdown.mjs'
import powershell from 'shiki/langs/powershell.mjs'
import python from 'shiki/langs/python.mjs'
import rust from 'shiki/langs/rust.mjs'
import shellscript from 'shiki/langs/shellscript.mjs'
import sql from 'shiki/langs/sql.mjs'
import toml from 'shiki/langs/toml.mjs'
import tsx from 'shiki/langs/tsx.mjs'
import xml from 'shiki/langs/xml.mjs'
import yaml from 'shiki/langs/yaml.mjs'
import dark from 'shiki/themes/github-dark-default.mjs'
import light from 'shiki/themes/github-light-default.mjs'
import { servePage } from './serve-page'

const shiki = createHighlighterCoreSync({
  engine: createJavaScriptRegexEngine({ forgiving: true }),
  themes: [light, dark],
  langs: [
    c,
    csharp,
    css,
    diff,
    docker,
    go,
    html,
    ini,
    java,
    json,
    kotlin,
    markdown,
    powershell,
    python,
    rust,
    shellscript,
    sql,
    toml,
    tsx,
    xml,
    yaml,
  ],
  // A near relative's grammar reads these well enough, and their own would double the download.
  langAlias: {
    ts: 'tsx',
    typescript: 'tsx',
    jsx: 'tsx',
    cpp: 'c',
    'c++': 'c',
    jsonc: 'json',
    vue: 'html',
  },
})

const functions = {
  /** Escaped HTML, or null for a language that is not known. */
  highlight(code: string, language: string): string | null {
    const lang = language.toLowerCase()
    if (!shiki.getLoadedLanguages().includes(lang)) return null
    const themes = { light, dark }
    return shiki.codeToHtml(code, {
      lang,
      themes,
      defaultColor: 'light-dark()',
      structure: 'inline',
      // The first line also pays for compiling its grammar, which can outlast the default limit.
      tokenizeTimeLimit: 10_000,
    })
  },
}

export type Highlighter = typeof functions
servePage(functions)
