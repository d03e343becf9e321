import { plainText } from '../reply/plain'
import { withTool, withTools, type Call, type Script } from './scene'

const MAX_SOURCES = 5
const MAX_LINES = 6
const MAX_LINE_LENGTH = 200
const URLS = /https?:\/\/[^\s<>"')]*[^\s<>"').,;:!?]/g
const PATH = /(?:^|[\s"'`])((?:~|\.{1,2}|[A-Za-z]:)?[\\/][^\s"'`\d][^\s"'`]*[^\s"'`.,;:!?])/

/** A script cannot sum up, so it quotes the opening lines and says how many are left. */
export function excerpt(text: string): string {
  const lines = text
    .split('\n')
    .map((line) => line.replace(/^[\s#>*•-]+/, '').trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line))
  const shown = lines
    .slice(0, MAX_LINES)
    .map(
      (line) => `- ${line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line}`,
    )
  const left = lines.length - shown.length
  return [...shown, ...(left > 0 ? [`- …and ${left} more`] : [])].join('\n') || 'It is empty.'
}

export const readPages: Script = (scene) => {
  const urls = [...new Set(scene.ask.match(URLS))].slice(0, MAX_SOURCES)
  if (urls.length === 0) return undefined
  const calls = urls.map((url): Call => ({ name: 'fetch_url', arguments: { url } }))
  return withTools(scene, calls, (pages) =>
    pages.map((page) => `**${page.arguments.url}**\n\n${excerpt(page.text)}`).join('\n\n'),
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
  const input = { query: '', since: '24 hours' }
  return withTool(scene, 'search_history', input, (text) => `The last day:\n\n${excerpt(text)}`)
}

/** For an attachment, a watched change or an earlier step's output. */
export const readMaterial: Script = ({ material }) =>
  material ? `This is how the text begins:\n\n${excerpt(plainText(material))}` : undefined
