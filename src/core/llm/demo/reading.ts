import { plainText } from '../../reply/plain'
import { oneLine } from '../../util/text'
import { withTool, withTools, type Call, type Script } from './scene'

const MAX_SOURCES = 5
const MAX_LINES = 6
const MAX_LINE_LENGTH = 200
const NO_CHATS = 'There were no chats in the last day.'
const URLS = /https?:\/\/[^\s<>"')]*[^\s<>"').,;:!?]/g
const PATH = /(?:^|[\s"'`])((?:~|\.{1,2}|[A-Za-z]:)?[\\/][^\s"'`\d][^\s"'`]*[^\s"'`.,;:!?])/

/** A script cannot sum up, so it quotes the opening lines and says how many are left. */
export function excerpt(text: string): string {
  const lines = text
    .split('\n')
    .map((line) =>
      oneLine(line.replace(/^[\s#>*•-]+/, '').replaceAll('\t', ' · '), MAX_LINE_LENGTH),
    )
    .filter((line) => /[\p{L}\p{N}]/u.test(line))
  const shown = lines.slice(0, MAX_LINES).map((line) => `- ${line}`)
  const left = lines.length - shown.length
  return [...shown, ...(left > 0 ? [`- …and ${left} more`] : [])].join('\n') || 'It is empty.'
}

/** A feed's items, each as a link. Empty for any other page. */
function headlines(text: string): string {
  const items = text.matchAll(/^## (.+)\n(?:.+\n)?(https?:[^\s()]+)$/gm)
  return Array.from(items, ([, title = '', link]) => {
    const linked = `[${title.replace(/[[\]]/g, '')}](${link})`
    return linked.length > MAX_LINE_LENGTH ? title : linked
  }).join('\n')
}

export const readPages: Script = (scene) => {
  const urls = [...new Set(scene.ask.match(URLS))].slice(0, MAX_SOURCES)
  if (urls.length === 0) return undefined
  const calls = urls.map((url): Call => ({ name: 'fetch_url', arguments: { url } }))
  return withTools(scene, calls, (pages) =>
    pages
      .map((page) => `**${page.arguments.url}**\n\n${excerpt(headlines(page.text) || page.text)}`)
      .join('\n\n'),
  )
}

export const readFiles: Script = (scene) => {
  const [, path] = PATH.exec(scene.ask) ?? []
  if (!path) return undefined
  const tool = /\.[a-z]\w{0,4}$/i.test(path) ? 'read_file' : 'list_files'
  return withTool(scene, tool, { path }, (text) => `In \`${path}\`:\n\n${excerpt(text)}`)
}

export const recap: Script = (scene) => {
  if (!/search_history|\b(recap|sum up|summari[sz]e)\b.*\b(chats|sessions)\b/is.test(scene.ask)) {
    return undefined
  }
  if (scene.outcomes.some(({ name }) => name === 'end_run')) return NO_CHATS
  return withTool(scene, 'search_history', { since: '24 hours' }, (found) => {
    const asked = Array.from(found.matchAll(/^\S+Z ".*" user: (.+)/gm), ([, text = '']) => text)
    // Asked in a chat, the request for a recap is in the history too.
    const chats = asked.filter((text) => !text.startsWith(scene.ask.slice(0, 40)))
    if (chats.length > 0) return `In the last day you asked:\n\n${excerpt(chats.join('\n'))}`
    const mayEnd = scene.tools.includes('end_run') && scene.ask.includes('nothing to report')
    return mayEnd
      ? [{ name: 'end_run', arguments: { outcome: 'quiet', reason: NO_CHATS } }]
      : NO_CHATS
  })
}

export const reportWatched: Script = ({ material }) => {
  const [, heading, text = ''] =
    /^### File: What (changed|is watched).*\n([^]*)/.exec(material) ?? []
  if (!heading) return undefined
  if (heading !== 'changed') return `This is the first check. It shows:\n\n${excerpt(text)}`
  const section = (title: string, sign: string): string[] => {
    const lines = text.split('\n').flatMap((line) => (line[0] === sign ? line.slice(1) : []))
    return lines.length > 0 ? [`**${title}**\n\n${excerpt(lines.join('\n'))}`] : []
  }
  return [...section('New', '+'), ...section('Gone', '-')].join('\n\n')
}

/** For an attachment or an earlier step's output. */
export const readMaterial: Script = ({ material }) =>
  material ? `This is how the text begins:\n\n${excerpt(plainText(material))}` : undefined
