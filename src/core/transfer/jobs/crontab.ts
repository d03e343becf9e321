// Reads a crontab as Vixie cron and its descendants do: see crontab(5).
import { InputError } from '../../util/errors'
import { oneLine } from '../../util/text'
import {
  commandWith,
  isVariableName,
  leftOut,
  LONG_DEADLINE,
  shellWord,
  type Job,
  type JobFile,
} from './job'

const JOB = /^-?(@[a-z_]+|[\d*~][\d*~,/-]*\s+[\d*~][\d*~,/-]*(?:\s+\S+){3})(?:\s+(.*))?$/is
const VARIABLE = /^([^\s=]+)\s*=\s*(.*)$/s
/** The comments that cron and its installers write, which name no job. */
const LEGEND = /^(m(in\w*)?\s+h(our)?\s|DO NOT EDIT|\(.*(installed on|Cron version)|HEADER:)/i
const SYSTEM_LEGEND = /^\s*#.*(dow|week\w*|\*)[ \t]+user(-?name)?[ \t]+command/im
const SYSTEM_PATH = /^\/etc\/(crontab$|cron\.d\/)/
const SYSTEM_USER = /^(root|nobody|www-data|www|daemon|postgres|ubuntu|ec2-user|pi)$/
/** Programs that are given a path, and so look like a user name before a command. */
const LAUNCHER =
  /^((ba|z|da)?sh|python[\d.]*|php[\d.]*|perl|ruby|node|cd|find|flock|nice|nohup|sudo|env|rsync|rm|cp|mv|cat|touch|source|run-parts|logrotate|chronic)$/
/** They configure cron itself. Any other variable is for the commands. */
const WITHOUT_EQUAL = /^(MAILFROM|CONTENT_TYPE|CONTENT_TRANSFER_ENCODING|RANDOM_DELAY)$/
const OF_CRON = /^(SHELL|MAILTO|CRON_TZ)$/
/** The lowest value of each time field, and how many values it has. */
const FIELDS = [
  [0, 60],
  [0, 24],
  [1, 31],
  [1, 12],
  [0, 7],
] as const

export const isCrontab = (text: string): boolean =>
  !/^["']?(tasks|harnesses)["']?\s*:/im.test(text) &&
  text.split('\n').some((line) => JOB.test(line.trim()))

/** `path` is where the file is, if that is known. */
export function readCrontab(text: string, path = ''): JobFile {
  const lines = text.split('\n').map((line) => line.trim())
  const commands = lines.flatMap((line) => JOB.exec(line)?.[2] ?? [])
  if (commands.length === 0)
    throw new InputError('There is no job in this crontab. A job reads: 0 9 * * 1-5 COMMAND')
  const users = commands.map((command) => /^([a-z_][\w-]*)\s+\S/.exec(command)?.[1] ?? '')
  const hasUsers =
    SYSTEM_PATH.test(path) ||
    (users.every(Boolean) &&
      (SYSTEM_LEGEND.test(text) || users.some((user) => SYSTEM_USER.test(user))))

  const variables = new Map<string, string>()
  const jobs: Job[] = []
  for (const [index, line] of lines.entries()) {
    if (!line || line.startsWith('#')) continue
    const place = `Line ${index + 1}`
    const [, times, command = ''] = JOB.exec(line) ?? []
    const [, name, value = ''] = VARIABLE.exec(line) ?? []
    if (times) {
      const context = { place, name: nameAbove(lines, index), variables, hasUsers }
      jobs.push(jobOf(times, command, context))
    } else if (name && isVariableName(name)) {
      variables.set(name, value.replace(/^(["'])(.*)\1$/s, '$2'))
      jobs.push({ place, differences: variableDifferences(name, variables.get(name) ?? '') })
    } else jobs.push(leftOut(place, `"${oneLine(line, 60)}" is neither a job nor a variable.`))
  }

  const mayHaveUsers =
    !hasUsers &&
    users.every((user) => user && !LAUNCHER.test(user)) &&
    commands.some((command) => /^\S+\s+\//.test(command))
  const notes = [
    mayHaveUsers &&
      `"${users[0]}" was read as the start of a command. If it is a user's name, put the line "# m h dom mon dow user command" at the top of the file.`,
    'The tasks are switched off. Take a line out of the crontab before you switch its task on, or both will run it.',
    `As under cron, a command starts in your home folder, a missed time is skipped, and only output is reported. Unlike there, it runs in bash with Zod's environment, for ${LONG_DEADLINE} at most, never overlaps itself, and fails on any exit status but 0.`,
  ]
  return { jobs, notes: notes.filter((note) => note !== false) }
}

function variableDifferences(name: string, value: string): string[] {
  if (name === 'MAILTO' && value)
    return [
      `Output is not mailed to ${value}. It is the run's result, which a channel can send on.`,
    ]
  if (WITHOUT_EQUAL.test(name)) return [`${name} has no equal, and is not used.`]
  if (name === 'TZ') return ['TZ is given to the commands. Only CRON_TZ moves their times.']
  if (/\$[\w{]|(^|:)~\//.test(value))
    return [`As in cron, nothing in the value of ${name} is expanded. It is kept as it is written.`]
  return /KEY|TOKEN|SECRET|PASS/i.test(name)
    ? [`${name} becomes part of the commands below it, which are shown, and are in exports.`]
    : []
}

/** The first line of the comment that stands directly above a job. */
function nameAbove(lines: string[], index: number): string | undefined {
  let name: string | undefined
  for (let at = index - 1; lines[at]?.startsWith('#'); at--) {
    const comment = (lines[at] ?? '').replace(/^#+\s*/, '')
    if (LEGEND.test(comment) || JOB.test(comment) || VARIABLE.test(comment)) break
    if (/\p{L}/u.test(comment)) name = comment
    else if (name) break
  }
  return name && oneLine(name, 200).replace(/^([-=*\s]+|Ansible: |Puppet Name: )|[-=*#:.\s]+$/g, '')
}

interface JobContext {
  place: string
  name?: string
  /** Those that are set above the line. */
  variables: Map<string, string>
  hasUsers: boolean
}

function jobOf(times: string, rest: string, { place, name, variables, hasUsers }: JobContext): Job {
  const [, user, written = rest] = (hasUsers && /^(\S+)\s*(.*)$/s.exec(rest)) || []
  const [command = '', ...input] = splitAtPercent(written)
  const { cron, differences } = scheduleOf(times)
  const shown = `"${oneLine(written, 60)}"`
  if (cron === '@reboot') return leftOut(place, `Zod has no @reboot, so keep ${shown} in cron.`)
  if (/^([*?]|[\d,-]+)\s/.test(command))
    return leftOut(place, 'It has six time fields, and a crontab has five.')
  if (/(?<!\\)\\$/.test(written))
    return leftOut(place, 'It ends in a backslash, and cron does not join lines. Make it one line.')
  if (needsBothDays(cron))
    return leftOut(
      place,
      `For "${cron}", cron needs both day fields to match, and Zod either one. Test the day in the command.`,
    )

  if (user) differences.push(`Cron ran it as ${user}. Here it runs with your rights.`)
  if (input.length > 0)
    differences.push('As in cron, what follows its % is standard input. For a plain %, write \\%.')
  if (/[^&]&$/.test(command.trim()))
    differences.push('Zod ends what a command leaves in the background. Take the last & away.')
  const shell = variables.get('SHELL') ?? 'sh'
  const inShell = /(^|\/)(ba)?sh$/.test(shell)
    ? command.trim()
    : `${shellWord(shell)} -c ${shellWord(command.trim())}`
  const surroundings = {
    variables: [...variables].filter(([key]) => !OF_CRON.test(key) && !WITHOUT_EQUAL.test(key)),
    folder: variables.get('HOME'),
    // Cron ends the last line itself, so a % at the very end adds none.
    input: input.length > 0 ? input.slice(0, input.at(-1) ? undefined : -1) : undefined,
  }
  return {
    place,
    differences,
    spec: {
      name: name || oneLine(command, 48),
      command: command.trim() && commandWith(inShell, surroundings),
      cron,
      tz: variables.get('CRON_TZ') || undefined,
      'catch-up': 'skip',
      deadline: LONG_DEADLINE,
      'only-if-news': true,
      notify: variables.get('MAILTO') === '' ? 'failures' : undefined,
    },
  }
}

/** The command, and then the lines of its input. `\%` is a plain percent sign. */
function splitAtPercent(text: string): string[] {
  const marked = text.replace(/\\.|%/gs, (token) => ({ '%': '\n', '\\%': '%' })[token] ?? token)
  return marked.split('\n')
}

/** Rewrites what cron takes and Zod does not. */
function scheduleOf(times: string): { cron: string; differences: string[] } {
  if (times.startsWith('@')) return { cron: times.toLowerCase(), differences: [] }
  const differences: string[] = []
  const fields = times.split(/\s+/).map((field, index) => {
    const [lowest, count] = FIELDS[index] ?? FIELDS[0]
    const step = Number(/^\*\/(\d+)$/.exec(field)?.[1])
    const random = /^(\d*)~\d*$/.exec(field)
    if (step === 1) return '*'
    if (step > count) {
      differences.push(`As in cron, ${field} is longer than its field, and means only ${lowest}.`)
      return String(lowest)
    }
    if (!random) return field.replace(/([a-z]{3})[a-z]+/gi, '$1')
    const fixed = random[1] || String(lowest)
    differences.push(`Zod picks no time at random, so ${field} became ${fixed}.`)
    return fixed
  })
  return { cron: fields.join(' '), differences }
}

/** Cron joins its two day fields with "and" if one starts with a star, and otherwise with "or". */
function needsBothDays(cron: string): boolean {
  const [, , date = '*', , weekday = '*'] = cron.split(' ')
  return date !== '*' && weekday !== '*' && (date.startsWith('*') || weekday.startsWith('*'))
}
