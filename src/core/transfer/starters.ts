import ciTriage from '../../../examples/ci-triage.yaml?raw'
import draftCritiqueRevise from '../../../examples/draft-critique-revise.yaml?raw'
import fileInvoice from '../../../examples/file-invoice.yaml?raw'
import folderDigest from '../../../examples/folder-digest.yaml?raw'
import listReport from '../../../examples/list-report.yaml?raw'
import morningBrief from '../../../examples/morning-brief.yaml?raw'
import nightlyRecap from '../../../examples/nightly-recap.yaml?raw'
import nightlyRepository from '../../../examples/nightly-repository.yaml?raw'
import pageWatcher from '../../../examples/page-watcher.yaml?raw'
import { callHost, type ApiContext } from '../api/client'
import type { HarnessStep } from '../schema'
import { secretPlaceholder } from '../schema/secret'
import { everyRow } from '../store/transact'
import { InputError } from '../util/errors'
import type { HarnessSpec } from './harness-spec'
import type { ImportPlan } from './plan'
import type { TaskSpec } from './task-options'
import { findNamed, freeName, parseWebUrl, sameName } from './values'

export interface Starter {
  id: string
  name: string
  description: string
  /** A task file from examples/. */
  file: string
  /** What only the user can say, and the keys of the task that it fills in. */
  asks?: {
    kind: 'urls' | 'url' | 'folder'
    label: string
    hint?: string
    fill(answer: string): TaskSpec
  }
  /** Its harness has a step for each of the `Sources`, which stays only if the user names one. */
  takesSources?: true
  /** What the user has to do elsewhere. */
  next?: string
}

export interface Sources {
  /** The secret that holds a calendar's address. */
  calendar?: string
  /** A mail account. */
  mail?: string
}

const addressesIn = (answer: string): string[] =>
  answer.split(/[,;]?\s+|[,;](?=https?:)/i).map(parseWebUrl)
const READS_FILES = 'Zod may then read the files in it.'

export const STARTERS: Starter[] = [
  {
    id: 'morning-brief',
    name: 'Morning brief',
    description: 'Your feeds, calendar and mail, on weekdays at 08:00.',
    file: morningBrief,
    asks: {
      kind: 'urls',
      label: 'Feed addresses',
      hint: 'RSS or Atom, with spaces between them.',
      fill: (answer) => ({ prompt: addressesIn(answer).join(' ') }),
    },
    takesSources: true,
  },
  {
    id: 'file-invoice',
    name: 'File an invoice',
    description: 'Files each invoice that lands in a folder, and adds it to a spreadsheet.',
    file: fileInvoice,
    asks: {
      kind: 'folder',
      label: 'Folder',
      hint: 'Zod may then move its new invoices to filed/, and write invoices.csv there.',
      fill: (path) => ({ folder: [path], 'on-file': path }),
    },
  },
  {
    id: 'ci-triage',
    name: 'Triage a CI failure',
    description: 'Says what broke when a GitHub workflow fails.',
    file: ciTriage,
    next: 'On GitHub, add a webhook for "Workflow runs", as JSON, with the address and the secret of this task. It may fetch api.github.com.',
  },
  {
    id: 'list-report',
    name: 'Report over a list',
    description: 'Reads each page on your list, and writes one report on Mondays at 09:00.',
    file: listReport,
    asks: {
      kind: 'urls',
      label: 'Page addresses',
      hint: 'With spaces between them.',
      fill: (answer) => ({ prompt: [...new Set(addressesIn(answer))].join('\n') }),
    },
  },
  {
    id: 'page-watcher',
    name: 'Page watcher',
    description: 'Checks a page every hour, and tells you when it changes.',
    file: pageWatcher,
    asks: {
      kind: 'url',
      label: 'Page address',
      fill: (url) => ({ watch: url, name: `Watch ${new URL(parseWebUrl(url)).hostname}` }),
    },
  },
  {
    id: 'nightly-recap',
    name: 'Nightly recap',
    description: "Decisions and open ends from the day's chats, at 21:00.",
    file: nightlyRecap,
  },
  {
    id: 'folder-digest',
    name: 'Folder digest',
    description: 'What is new or changed in a folder, at 18:00.',
    file: folderDigest,
    asks: {
      kind: 'folder',
      label: 'Folder',
      hint: READS_FILES,
      fill: (path) => ({ folder: [path], 'watch-path': path }),
    },
  },
  {
    id: 'nightly-repository',
    name: 'Nightly repository',
    description: 'Runs the tests at 02:00, and commits a fix for what fails to a branch.',
    file: nightlyRepository,
    asks: {
      kind: 'folder',
      label: 'Repository',
      hint: READS_FILES,
      fill: (path) => ({ folder: [path] }),
    },
  },
  {
    id: 'draft-critique-revise',
    name: 'Draft, critique, revise',
    description: 'Drafts a text, critiques it and revises it.',
    file: draftCritiqueRevise,
  },
]

/** A starter only adds: a task gets a name that is free, and a harness that is here is kept. */
export async function planStarter(
  ctx: ApiContext,
  { name, file, asks, takesSources }: Starter,
  answer: string,
  sources: Sources = {},
): Promise<ImportPlan> {
  if (asks && !answer.trim()) throw new InputError(`${name} needs: ${asks.label.toLowerCase()}.`)
  if (!takesSources && (sources.calendar || sources.mail))
    throw new InputError(`${name} reads no calendar or mail.`)
  const filled = asks?.fill(answer.trim())

  // The list shows on every empty page, so the readers load only when a starter is picked.
  const { readTaskFile } = await import('./task-file')
  const { planTaskFile } = await import('./import-tasks')
  const { readKnown } = await import('./task-options')
  const known = await readKnown(ctx.store)
  const content = readTaskFile(file, known.providers)
  const [written] = content.harnesses
  const harness = written && takesSources ? await withSources(ctx, written, sources) : written
  const taken = new Set((await everyRow(ctx.store, 'tasks')).map((task) => task.name.toLowerCase()))
  const tasks = content.tasks.map((spec) => ({
    ...spec,
    ...filled,
    name: freeName(filled?.name ?? name, taken),
    harness: harness?.name,
  }))
  const isNew = harness && !known.harnesses.some((here) => sameName(here.name, harness.name))
  return planTaskFile(ctx, { harnesses: isNew ? [harness] : [], tasks })
}

/** The harness is named after its sources, so that one with others is not taken for it. */
async function withSources(
  { hostFetch }: ApiContext,
  harness: HarnessSpec,
  { calendar, mail }: Sources,
): Promise<HarnessSpec> {
  const pick = (what: string, rows: { name: string }[], wanted: string): string =>
    findNamed(
      what,
      rows.map(({ name }) => ({ id: name, name })),
      wanted,
    ).name
  const secrets = calendar ? await callHost(hostFetch, 'GET /api/secrets') : []
  const addresses = secrets.filter(({ isAddress }) => isAddress)
  const secret = calendar && pick("secret with a calendar's address", addresses, calendar)
  const account = mail && pick('mail account', await callHost(hostFetch, 'GET /api/mail'), mail)
  const given: Record<string, object | undefined> = {
    calendar: secret ? { url: secretPlaceholder(secret) } : undefined,
    mail: account ? { account } : undefined,
  }
  const stays = (step: string): boolean => !(step in given) || !!given[step]
  const steps = harness.steps
    .filter(({ name }) => stays(name))
    .map((step): HarnessStep =>
      step.kind === 'tool'
        ? { ...step, arguments: { ...step.arguments, ...given[step.name] } }
        : { ...step, needs: step.needs?.filter(stays) },
    )
  const names = [secret, account].filter(Boolean).join(', ')
  return { ...harness, steps, name: names ? `${harness.name} (${names})` : harness.name }
}
