import type { HostTools } from '../api/tools'
import type { Access } from '../api/types'
import { fill, templatesOf } from '../harness/template'
import {
  ANY_PUBLIC_SITE,
  DEFAULT_CHANNELS,
  siteGrant,
  type Grant,
  type Harness,
  type Session,
  type Task,
  type WatchSource,
} from '../schema'
import { ANY_PUBLIC_REQUEST, requestGrant } from '../schema/grant'
import type { MailAccount } from '../schema/mail'
import { secretAddressIn, secretGrant, secretsNamedIn, type NamedSecret } from '../schema/secret'
import { showInvisible } from '../util/text'
import {
  grantedCommandIn,
  isCommandGrant,
  RUN_COMMAND,
  userCommandIn,
  userCommandPermission,
} from './commands'
import { typedHosts } from './hosts'
import {
  accountPermission,
  describeMailPermission,
  isMailReading,
  MAIL_READING_TOOLS,
  READ_MAIL,
} from './mail'

/** One thing that a task or a chat may do without asking. */
export interface Permission {
  /** A grant, `folder:PATH`, `folder:*` for every allowed folder, `send:CHANNEL`, or `webhook`. */
  id: string
  /** Why it may. Only a `grant` can be taken back without editing the task. */
  source: 'grant' | 'prompt' | 'watch' | 'harness' | 'setting' | 'host'
}

/** The fields of a task that decide its access. */
export type AccessFields = Pick<
  Task,
  | 'prompt'
  | 'command'
  | 'author'
  | 'grants'
  | 'withheld'
  | 'tools'
  | 'folders'
  | 'watch'
  | 'schedule'
  | 'webhook'
  | 'send'
>
type HarnessFields = Pick<Harness, 'steps' | 'withheld'> | null | undefined

const FOLDER = 'folder:'
export const ALL_FOLDERS = `${FOLDER}*`
export const WEBHOOK = 'webhook'
/** These two allow nothing. They say what the other permissions add up to. */
export const ANYTHING = 'anything'
export const UNCONFINED = 'unconfined'
const EDITING_TOOLS = ['write_file', 'edit_file', 'move_file', 'append_row']
const FILE_TOOLS = [
  'list_files',
  'read_file',
  'write_file',
  'edit_file',
  'move_file',
  'append_row',
  'search_files',
  RUN_COMMAND,
]

const SEND = 'send:'
export const sendPermission = (channelId: string): string => SEND + channelId

/** Whether it says where the task's messages go. */
export const isDelivery = (id: string): boolean => id === WEBHOOK || id.startsWith(SEND)

export const folderPermission = (path: string): string => FOLDER + path

/** The path in a `folder:` permission. */
export const folderIn = (id: string): string | undefined =>
  id.startsWith(FOLDER) ? id.slice(FOLDER.length) : undefined

/**
 * Everything that a task may do without asking, apart from tools that only read. The run and every
 * screen use this list, so what the user is shown is what is enforced.
 */
export function effectiveAccess(task: AccessFields, harness: HarnessFields): Permission[] {
  const implied = impliedAccess(task, harnessAccess(harness))
  const permissions = distinct([
    ...permissionsFrom('grant', task.grants),
    ...implied.filter(({ id }) => !task.withheld?.includes(id)),
  ])
  return withAnything(permissions)
}

/** Whoever can change the files that a command runs decides what it does with the user's rights. */
function withAnything(permissions: Permission[]): Permission[] {
  const has = (test: (id: string) => unknown): boolean => permissions.some(({ id }) => test(id))
  const isUnconfined = permissions.some(({ id, source }) => id === UNCONFINED && source !== 'grant')
  const canEdit =
    has(folderIn) &&
    has((id) => EDITING_TOOLS.includes(id) || (!isUnconfined && isCommandGrant(id)))
  const hasRights = has(userCommandIn) || (isUnconfined && has(grantedCommandIn))
  return canEdit && hasRights
    ? distinct([...permissions, { id: ANYTHING, source: 'setting' }])
    : permissions
}

/** Adds what grants for commands mean where there is no sandbox. Only the host knows that. */
export function withSandboxStatus(
  permissions: Permission[],
  noSandbox: string | null,
): Permission[] {
  if (noSandbox === null || !permissions.some(({ id }) => isCommandGrant(id))) return permissions
  return withAnything([...permissions, { id: UNCONFINED, source: 'setting' }])
}

/**
 * A model cannot run the user's own commands, and needs no hint about changing what they run. The
 * mail tools name their accounts themselves.
 */
export const concernsModel = (id: string): boolean =>
  id !== ANYTHING && !userCommandIn(id) && !isMailReading(id)

/** Adds the secrets that come with a host that is granted by name. Only the host knows of them. */
export function withSecrets(permissions: Permission[], secrets: NamedSecret[]): Permission[] {
  const isGranted = (host: string): boolean =>
    permissions.some(({ id }) => id === siteGrant(host) || id === requestGrant(host))
  const usable = secrets.filter(({ hosts }) =>
    hosts.some((host) => isGranted(host.replace('http://', ''))),
  )
  const ids = usable.map(({ name }) => secretGrant(name))
  return distinct([...permissions, ...permissionsFrom('host', ids)])
}

/** For display: the default access to mail means nothing while there is no account. */
export const withMail = (permissions: Permission[], accounts: MailAccount[]): Permission[] =>
  permissions.filter(
    ({ id, source }) => accounts.length > 0 || id !== READ_MAIL || source !== 'setting',
  )

/** For display: adds the secrets and the sandbox's status, as the host has them now. */
export async function withHostAccess(
  host: HostTools,
  permissions: Permission[],
): Promise<Permission[]> {
  const all = withMail(withSecrets(permissions, await host.secrets()), await host.mailAccounts())
  const runsCommands = all.some(({ id }) => isCommandGrant(id))
  return withSandboxStatus(all, runsCommands ? (await host.commandStatus()).noSandbox : null)
}

/** What the task would have, had the user not declined it when importing the task or its harness. */
export function withheldAccess(task: AccessFields, harness: HarnessFields): Permission[] {
  const wanted = impliedAccess(task, harnessAccess(harness && { steps: harness.steps }))
  return exceptPermissions(withoutTwins(distinct(wanted)), effectiveAccess(task, harness))
}

/** The same list for a chat turn. `folders` narrows the allowed folders for that turn. */
export function chatAccess(
  session: Pick<Session, 'grants' | 'typedHosts'>,
  harness?: HarnessFields,
  folders: string[] = [],
): Permission[] {
  return distinct([
    ...permissionsFrom('grant', session.grants),
    ...permissionsFrom('prompt', session.typedHosts.map(siteGrant)),
    ...harnessAccess(harness),
    ...folderAccess(folders),
    ...permissionsFrom('setting', [READ_MAIL]),
  ])
}

/** The sites that a harness's steps name, its commands, and the mail if a step reads it. */
export function harnessAccess(harness: HarnessFields): Permission[] {
  // Variables are blanked first, because `{{ steps.news }}` would read as a site.
  const texts = harness?.steps.flatMap(templatesOf).map((template) => fill(template, () => '{}'))
  const commands = harness?.steps.flatMap((step) =>
    step.kind === 'command' ? userCommandPermission(step.command) : [],
  )
  const tools = harness?.steps.flatMap((step) =>
    step.kind === 'tool' ? step.tool : step.kind === 'agent' ? (step.tools ?? []) : [],
  )
  return distinct([
    ...mailAccess('harness', tools ?? []),
    ...sitesIn('harness', texts ?? []),
    ...permissionsFrom('harness', commands ?? []),
  ]).filter(({ id }) => !harness?.withheld?.includes(id))
}

/** The permissions in the form that the host checks. `approval` has grants for this call only. */
export function hostAccess(permissions: Permission[], approval?: Grant[]): Access {
  const ids = permissions.map(({ id }) => id)
  // A grant is free text, so one that is written like a folder must not count as one.
  const folders = permissions.flatMap(
    ({ id, source }) => (source === 'setting' && folderIn(id)) || [],
  )
  return {
    grants: [...ids.filter((id) => !folderIn(id) && !isDelivery(id)), ...(approval ?? [])],
    folders: folders.filter((path) => path !== '*'),
    ...(folders.length === 0 && { noFolders: true }),
    ...(approval && { approved: true }),
  }
}

export const exceptPermissions = (permissions: Permission[], others: Permission[]): Permission[] =>
  permissions.filter(({ id }) => !others.some((other) => other.id === id))

/** A permission in words that follow "it may". */
export function describePermission(id: string): string {
  if (id === ANY_PUBLIC_SITE) return 'fetch any public site'
  if (id === ALL_FOLDERS) return 'read the files in every allowed folder'
  if (id === ANY_PUBLIC_REQUEST) return 'send any request to any public site'
  if (id.startsWith(requestGrant(''))) return id.replace(requestGrant(''), 'send any request to ')
  if (id.startsWith(secretGrant(''))) return id.replace(secretGrant(''), 'use the secret ')
  if (id === RUN_COMMAND) return 'run any command in the sandbox, which can change its folders'
  if (id === ANYTHING)
    return 'in effect do anything that you can, since it edits files and also runs a command with your rights'
  if (id === UNCONFINED)
    return 'run only the commands that are granted word for word, and with your rights, as there is no sandbox here'
  const [granted, written] = [grantedCommandIn(id), userCommandIn(id)]
  if (granted !== undefined) return `run ${quoteCommand(granted)}`
  if (written !== undefined) return `run ${quoteCommand(written)} with your rights`
  if (id.startsWith(SEND)) return `send its messages to the channel ${id.slice(SEND.length)}`
  if (id === WEBHOOK) return 'post its results to its webhook'
  if (folderIn(id)) return `read the files in ${folderIn(id)}`
  const site = siteGrant('')
  return id.startsWith(site)
    ? `fetch ${id.slice(site.length)}`
    : (describeMailPermission(id) ?? `use ${id}`)
}

/** Lists are shown on one line, where a second command would pass for the arguments of the first. */
const quoteCommand = (text: string): string => `\`${showInvisible(text).replaceAll('\n', ' ⏎\n')}\``

/** For display: leaves out the `www.` twin that every named site has. */
export const withoutTwins = (permissions: Permission[]): Permission[] =>
  permissions.filter(({ id, source }) => {
    const bare = id.replace(siteGrant('www.'), siteGrant(''))
    return source === 'grant' || bare === id || !permissions.some((other) => other.id === bare)
  })

/** The default channels are the user's own choice for every task, so a task needs no right to them. */
export const namedChannels = ({ send = [] }: Pick<Task, 'send'>): string[] =>
  send.filter((id) => id !== DEFAULT_CHANNELS)

function impliedAccess(task: AccessFields, ofHarness: Permission[]): Permission[] {
  const source = task.watch?.source
  const usesFiles =
    source?.kind === 'path' ||
    (source?.kind === 'tool' && FILE_TOOLS.includes(source.tool)) ||
    (task.command === undefined && (task.tools?.some((tool) => FILE_TOOLS.includes(tool)) ?? true))
  const command = task.author === 'user' && task.command
  return [
    ...(task.author === 'user' ? promptAccess(task.prompt) : []),
    ...permissionsFrom('setting', command ? [userCommandPermission(command)] : []),
    ...watchAccess(source),
    ...ofHarness,
    ...(usesFiles || task.folders.length > 0 ? folderAccess(task.folders) : []),
    ...watchedFolderAccess(task),
    ...(task.schedule.kind === 'mail'
      ? permissionsFrom('setting', [accountPermission(task.schedule.account)])
      : mailAccess('setting', task.command === undefined ? task.tools : [])),
    ...permissionsFrom('setting', task.webhook ? [WEBHOOK] : []),
    ...permissionsFrom('setting', namedChannels(task).map(sendPermission)),
  ]
}

/** For a prompt that the user wrote. */
export const promptAccess = (prompt: string): Permission[] => sitesIn('prompt', [prompt])

/** The sites that a watch fetches, with their secrets, or the command that it runs. */
export function watchAccess(source: WatchSource | undefined): Permission[] {
  if (source?.kind === 'command')
    return permissionsFrom('watch', [userCommandPermission(source.command)])
  if (source?.kind === 'tool')
    return [
      ...sitesIn('watch', [JSON.stringify(source.arguments)]),
      ...mailAccess('watch', [source.tool]),
    ]
  if (source?.kind !== 'url') return []
  const secrets = secretsIn('watch', [JSON.stringify(source)])
  if (secretAddressIn(source.url)) return secrets
  return URL.canParse(source.url)
    ? [...sitesIn('watch', [new URL(source.url).origin]), ...secrets]
    : []
}

/** Null stands for every tool. */
const mailAccess = (source: Permission['source'], tools: string[] | null): Permission[] =>
  (tools?.some((tool) => MAIL_READING_TOOLS.includes(tool)) ?? true)
    ? permissionsFrom(source, [READ_MAIL])
    : []

/** A file trigger's folder joins those that the task is kept to. It narrows no other task. */
const watchedFolderAccess = ({ schedule, folders }: AccessFields): Permission[] =>
  schedule.kind === 'file'
    ? permissionsFrom(folders.length > 0 ? 'setting' : 'watch', [folderPermission(schedule.folder)])
    : []

const folderAccess = (folders: string[]): Permission[] =>
  permissionsFrom('setting', folders.length > 0 ? folders.map(folderPermission) : [ALL_FOLDERS])

/** The sites that the texts name, and the secrets for them. */
const sitesIn = (source: Permission['source'], texts: string[]): Permission[] => [
  ...permissionsFrom(source, texts.flatMap(typedHosts).map(siteGrant)),
  ...secretsIn(source, texts),
]

const secretsIn = (source: Permission['source'], texts: string[]): Permission[] =>
  permissionsFrom(source, texts.flatMap(secretsNamedIn).map(secretGrant))

const permissionsFrom = (source: Permission['source'], ids: string[]): Permission[] =>
  ids.map((id) => ({ id, source }))

/** Keeps the first reason for each. */
const distinct = (permissions: Permission[]): Permission[] =>
  permissions.filter(({ id }, index) => permissions.findIndex((each) => each.id === id) === index)
