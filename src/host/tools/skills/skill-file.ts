// SKILL.md, as https://agentskills.io/specification has it.
import { parseDocument } from 'yaml'
import { InputError } from '@core/util/errors'
import { isObject, type JsonObject } from '@core/util/json'
import { decodeText } from '../../readers/text'

const FRONT_MATTER = /^\s*---[ \t]*\n([^]*?)\n---[ \t]*(?:\n|$)/
const NAME = /^[\p{Ll}\p{Lo}\d]+(-[\p{Ll}\p{Lo}\d]+)*$/u
const MAX_NAME_LENGTH = 64
const MAX_DESCRIPTION_LENGTH = 1_024
const MAX_BODY_LENGTH = 80_000

export interface SkillFile {
  name: string
  description: string
  /** The instructions. */
  body: string
  /** For the user: what it asks for that Zod does not give. */
  notes: string[]
}

export function parseSkillFile(bytes: Uint8Array, path: string): SkillFile {
  const refuse = (cause: string): never => {
    throw new InputError(`${path}: ${cause}`)
  }
  const text = decodeText(bytes, path)
  const [head = '', yaml = ''] =
    FRONT_MATTER.exec(text) ??
    refuse('It must begin with a name and a description, between two lines of ---.')
  const fields = fieldsIn(yaml.replaceAll('\u00a0', ' '), refuse)
  const field = (key: string): string =>
    typeof fields[key] === 'string' ? fields[key].replace(/\s+/g, ' ').trim().normalize() : ''

  const [name, description] = [field('name'), field('description')]
  if (!NAME.test(name) || name.length > MAX_NAME_LENGTH)
    refuse(
      `Give it a "name" of up to ${MAX_NAME_LENGTH} lowercase letters, digits and single hyphens, such as weekly-report.`,
    )
  if (!description || description.length > MAX_DESCRIPTION_LENGTH)
    refuse(
      `Give it a "description" of up to ${MAX_DESCRIPTION_LENGTH} characters that says when to use it.`,
    )
  const body = text.slice(head.length).trim()
  if (body.length > MAX_BODY_LENGTH)
    refuse(`Its instructions are over ${MAX_BODY_LENGTH} characters. Move details to other files.`)

  const notes = [
    fields['allowed-tools'] && 'Its allowed-tools is ignored: a skill brings no access of its own.',
    field('compatibility') && `Compatibility: ${field('compatibility')}`,
  ]
  return { name, description, body, notes: notes.flatMap((note) => (note ? `${note}` : [])) }
}

function fieldsIn(yaml: string, refuse: (cause: string) => never): JsonObject {
  // Other agents take "description: Use when: …", so many skills have such a line.
  const quoted = yaml.replace(
    /^description: +([^"'|>\s].*(?:: | #).*(?:\n[ \t]+\S.*)*)/m,
    (_, value: string) => `description: ${JSON.stringify(value)}`,
  )
  const document = parseDocument(`\n${quoted}`, { schema: 'failsafe' })
  const [error] = document.errors
  if (error) refuse(`Its front matter is not valid YAML. ${error.message.split(':\n')[0]}.`)
  const fields: unknown = document.toJS()
  return isObject(fields) ? fields : refuse('Its front matter must have lines like "name: value".')
}
