// Each kind of thing that the host keeps and a move takes along. Paired devices are not among them.
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join } from 'node:path'
import which from 'which'
import { z } from 'zod'
import { ON_DEVICE_ID } from '@core/llm/on-device'
import { ENVIRONMENT_ID } from '@core/llm/presets'
import { ChannelSchema, webhookIdOf } from '@core/schema'
import { everyRow, transact } from '@core/store/transact'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { searchPath } from '../base/process-tree'
import { channelSecretOf } from '../channels/kind'
import { hookSecretName } from '../events/webhook-settings'
import { createMailAccounts } from '../mail/accounts'
import { describeCommand } from '../mcp/consent'
import { LaunchSchema, redactor, targetOf } from '../mcp/launch'
import { createRegistry, Server, signInSecret } from '../mcp/registry'
import { hasKey, keyFor, saveKey } from '../providers/keys'
import { createFolders, isInside } from '../tools/folders'
import { createNamedSecrets } from '../tools/named-secrets'
import { createSkills } from '../tools/skills/library'
import { createWebSearch, SEARCH_KEY, SearchChoiceSchema } from '../tools/web-search'
import { HEARTBEAT_SECRET, readHeartbeat, setHeartbeat } from '../webhooks/heartbeat'

export interface Kind<Item = unknown> {
  /** Whoever knows the passphrase can write a file, so each item is checked like any input. */
  shape: z.ZodType<Item>
  collect(context: HostContext): Promise<Item[]>
  /** It is readable without the passphrase, so it must have no secret in it. */
  label(item: Item): string
  /** What the user must know to agree. Only outside the page may that include a secret. */
  detail?(item: Item, outsidePage: boolean): string | undefined
  /** What is here is never replaced. */
  isHere(context: HostContext, item: Item): boolean
  /** Why it cannot be added on this computer. */
  obstacle?(item: Item): string | undefined
  /** Why it may not work on this computer, although it is added. */
  warning?(context: HostContext, item: Item): Promise<string | undefined>
  restore(context: HostContext, item: Item): Promise<unknown>
}

const defineKind = <Item>(kind: Kind<Item>): Kind<Item> => kind

const hostOf = (url: string): string => new URL(url).host

/** Maps in turn, since a keyring can ask the user, and leaves out what gives undefined. */
async function gather<T, R>(all: T[], each: (one: T) => Promise<R | undefined>): Promise<R[]> {
  const found: R[] = []
  for (const one of all) {
    const item = await each(one)
    if (item !== undefined) found.push(item)
  }
  return found
}

const providerKeys = defineKind({
  shape: z.object({
    id: z.string(),
    name: z.string(),
    preset: z.string(),
    baseUrl: z.url(),
    key: z.string(),
  }),
  async collect(context) {
    return gather(
      await everyRow(context.store, 'providers'),
      async ({ id, name, preset, baseUrl }) => {
        if (id === ENVIRONMENT_ID || id === ON_DEVICE_ID) return undefined
        const endpoint = { id, name, preset, baseUrl }
        const key = await keyFor(context, endpoint)
        return key ? { ...endpoint, key } : undefined
      },
    )
  },
  label: ({ name }) => `the key of ${name}`,
  isHere: (context, { id }) => hasKey(context, id),
  restore: (context, endpoint) => saveKey(context, endpoint),
})

const channels = defineKind({
  shape: z.object({ channel: ChannelSchema, secret: z.string() }),
  async collect({ store, secrets }) {
    return gather(await everyRow(store, 'channels'), async (channel) => {
      const secret = await secrets.get(channelSecretOf(channel.id))
      return secret ? { channel, secret } : undefined
    })
  },
  label: ({ channel }) => `the channel ${channel.name}`,
  detail: ({ channel }) =>
    `${channel.kind}, ${channel.address}${channel.isDefault ? ', a default' : ''}`,
  isHere: ({ secrets }, { channel }) => secrets.has(channelSecretOf(channel.id)),
  async restore({ store, secrets }, { channel, secret }) {
    // The secret goes last, because it is the sign that the channel is here.
    await transact(store, (tx) => tx.put('channels', channel))
    await secrets.set(channelSecretOf(channel.id), secret)
  },
})

/** A secret of each task that has one, under the name that `keyOf` gives. */
function taskSecrets(
  what: string,
  keyOf: (taskId: string) => string,
  detail?: (value: string) => string | undefined,
): Kind<{ taskId: string; task: string; value: string }> {
  return {
    shape: z.object({ taskId: z.string(), task: z.string(), value: z.string() }),
    async collect({ store, secrets }) {
      return gather(await everyRow(store, 'tasks'), async ({ id, name }) => {
        const value = await secrets.get(keyOf(id))
        return value ? { taskId: id, task: name, value } : undefined
      })
    },
    label: ({ task }) => `the ${what} of "${task}"`,
    detail: ({ value }) => detail?.(value),
    isHere: ({ secrets }, { taskId }) => secrets.has(keyOf(taskId)),
    restore: ({ secrets }, { taskId, value }) => secrets.set(keyOf(taskId), value),
  }
}

export const namedSecrets = defineKind({
  shape: z.object({ name: z.string(), hosts: z.array(z.string()), value: z.string() }),
  collect(context) {
    const { list, open } = createNamedSecrets(context)
    return gather(list(), async ({ name }) => {
      const saved = await open(name)
      return saved && { name, ...saved }
    })
  },
  label: ({ name }) => `the secret ${name}`,
  detail: ({ hosts }) => `for ${hosts.join(', ')}`,
  isHere: (context, { name }) =>
    createNamedSecrets(context)
      .list()
      .some((each) => each.name === name),
  restore: (context, { value, ...secret }) => createNamedSecrets(context).set(secret, value),
})

export const mailAccounts = defineKind({
  shape: z.object({
    name: z.string(),
    address: z.string(),
    imap: z.string(),
    smtp: z.string().nullable(),
    password: z.string(),
  }),
  collect(context) {
    const { list, open } = createMailAccounts(context)
    return gather(list(), ({ name }) => open(name))
  },
  label: ({ name }) => `the mail account ${name}`,
  detail: ({ address }) => address,
  isHere: (context, { name }) => createMailAccounts(context).version(name) !== undefined,
  restore: (context, login) => createMailAccounts(context).save(login),
})

const webSearch = defineKind({
  shape: SearchChoiceSchema.extend({ key: z.string().optional() }),
  async collect(context) {
    const choice = createWebSearch(context).choice()
    return choice.engine ? [{ ...choice, key: await context.secrets.get(SEARCH_KEY) }] : []
  },
  label: ({ engine }) => `web search with ${engine}`,
  detail: ({ url }) => url,
  isHere: (context) => createWebSearch(context).choice().engine !== null,
  restore: (context, { key, ...choice }) => createWebSearch(context).choose(choice, key),
})

const heartbeat = defineKind({
  shape: z.object({ url: z.url(), everyMs: z.number() }),
  collect: (context) => gather([context], readHeartbeat),
  label: ({ url }) => `the heartbeat to ${hostOf(url)}`,
  isHere: ({ secrets }) => secrets.has(HEARTBEAT_SECRET),
  restore: (context, change) => setHeartbeat(context, change),
})

const mcpServers = defineKind({
  shape: Server.omit({ id: true, transport: true, target: true }).extend({
    launch: LaunchSchema,
    signIn: z.string().optional(),
  }),
  collect(context) {
    const { all, launchOf } = createRegistry(context)
    return gather(all(), async (server) => ({
      ...server,
      launch: await launchOf(server),
      signIn: await context.secrets.get(signInSecret(server.id)),
    }))
  },
  label: ({ name }) => `the MCP server ${name}`,
  detail({ launch }, outsidePage) {
    if (launch.transport !== 'stdio') return targetOf(launch)
    return `it can do anything that you can, and runs ${(outsidePage ? describeCommand : targetOf)(launch)}`
  },
  isHere: (context, { name }) =>
    createRegistry(context)
      .all()
      .some((each) => each.name === name),
  async warning({ env }, { launch }) {
    if (launch.transport !== 'stdio') return undefined
    const { command, args, cwd } = launch
    const path = launch.env.PATH ?? (await searchPath(env))
    const isRelative = !isAbsolute(command) && /[/\\]/.test(command)
    const isFound = isRelative || (await which(command, { path, nothrow: true }))
    const paths = [cwd ?? '', ...args].filter((word) => isAbsolute(word) && !existsSync(word))
    const missing = [...(isFound ? [] : [command]), ...paths]
    if (missing.length === 0) return undefined
    return redactor(launch)(`needs what is not on this computer: ${missing.join(', ')}`)
  },
  async restore(context, { name, enabled, launch, trustMarks, signIn, ...learned }) {
    const registry = createRegistry(context)
    await registry.add({ name, enabled, launch }, trustMarks)
    const { id } = registry.named(name)
    if (signIn) await context.secrets.set(signInSecret(id), signIn)
    registry.change(id, (server) => Object.assign(server, learned))
  },
})

const folders = defineKind({
  shape: z.string().min(1),
  collect: async ({ home }) => createFolders(home).list(),
  label: (path) => `the allowed folder ${path}`,
  isHere: ({ home }, path) => createFolders(home).list().includes(path),
  obstacle: (path) =>
    isAbsolute(path) && existsSync(path) ? undefined : 'does not exist on this computer',
  restore: ({ home }, path) => createFolders(home).allow(path),
})

const skills = defineKind({
  shape: z.object({
    name: z.string(),
    source: z.string(),
    files: z.array(z.object({ path: z.string(), data: z.base64() })),
  }),
  collect({ home }) {
    const library = createSkills(home)
    return gather(library.list(), async ({ name, source }) => {
      const { folder, files } = library.copyOf(name)
      const read = async (path: string): Promise<{ path: string; data: string }> => ({
        path,
        data: await readFile(join(folder, path), 'base64'),
      })
      return { name, source, files: await gather(files, read) }
    })
  },
  label: ({ name }) => `the skill ${name}`,
  isHere: ({ home }, { name }) =>
    createSkills(home)
      .list()
      .some((each) => each.name === name),
  async restore({ home }, { name, source, files }) {
    const scratch = await mkdtemp(join(tmpdir(), 'zod-skill-'))
    // A skill with no name in its file takes its folder's.
    const folder = join(scratch, basename(name))
    try {
      for (const { path, data } of files) {
        const file = join(folder, path)
        if (!isInside(folder, scratch) || !isInside(file, folder))
          throw new InputError(`Its file ${path} is outside its folder.`)
        await mkdir(dirname(file), { recursive: true })
        await writeFile(file, data, 'base64')
      }
      await createSkills(home).addCopy(folder, { name, source })
    } finally {
      await rm(scratch, { recursive: true, force: true })
    }
  },
})

/** The keys are part of the export's format. */
export const KINDS: Record<string, Kind> = {
  providerKeys,
  channels,
  webhooks: taskSecrets('webhook address', webhookIdOf, (url) =>
    URL.canParse(url) ? hostOf(url) : undefined,
  ),
  hooks: taskSecrets('webhook secret', hookSecretName),
  namedSecrets,
  mailAccounts,
  webSearch,
  heartbeat,
  mcpServers,
  folders,
  skills,
}
