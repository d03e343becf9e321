import draftCritiqueRevise from '../../../examples/draft-critique-revise.yaml?raw'
import folderDigest from '../../../examples/folder-digest.yaml?raw'
import morningBrief from '../../../examples/morning-brief.yaml?raw'
import nightlyRecap from '../../../examples/nightly-recap.yaml?raw'
import nightlyRepository from '../../../examples/nightly-repository.yaml?raw'
import pageWatcher from '../../../examples/page-watcher.yaml?raw'
import type { ApiContext } from '../api/client'
import { everyRow } from '../store/transact'
import { InputError } from '../util/errors'
import type { ImportPlan } from './plan'
import type { TaskSpec } from './task-options'
import { freeName, parseWebUrl, sameName } from './values'

export interface Starter {
  id: string
  name: string
  description: string
  /** A task file from examples/. */
  file: string
  /** What only the user can say, and the keys of the task that it fills in. */
  asks?: { kind: 'urls' | 'url' | 'folder'; label: string; fill(answer: string): TaskSpec }
}

export const STARTERS: Starter[] = [
  {
    id: 'morning-brief',
    name: 'Morning brief',
    description: 'What is new in your feeds, on weekdays at 08:00.',
    file: morningBrief,
    asks: {
      kind: 'urls',
      label: 'Feed addresses',
      fill: (answer) => ({ prompt: answer.split(/,?\s+/).map(parseWebUrl).join(' ') }),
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
      fill: (path) => ({ folder: [path], 'watch-path': path }),
    },
  },
  {
    id: 'nightly-repository',
    name: 'Nightly repository',
    description: 'Runs the tests at 02:00, and commits a fix for what fails to a branch.',
    file: nightlyRepository,
    asks: { kind: 'folder', label: 'Repository', fill: (path) => ({ folder: [path] }) },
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
  { name, file, asks }: Starter,
  answer: string,
): Promise<ImportPlan> {
  if (asks && !answer.trim()) throw new InputError(`${name} needs: ${asks.label.toLowerCase()}.`)
  const filled = asks?.fill(answer.trim())

  // The list shows on every empty page, so the readers load only when a starter is picked.
  const { readTaskFile } = await import('./task-file')
  const { planTaskFile } = await import('./import-tasks')
  const { readKnown } = await import('./task-options')
  const known = await readKnown(ctx.store)
  const content = readTaskFile(file, known.providers)
  const taken = new Set((await everyRow(ctx.store, 'tasks')).map((task) => task.name.toLowerCase()))
  const tasks = content.tasks.map((spec) => ({
    ...spec,
    ...filled,
    name: freeName(filled?.name ?? name, taken),
  }))
  const harnesses = content.harnesses.filter(
    (harness) => !known.harnesses.some((here) => sameName(here.name, harness.name)),
  )
  return planTaskFile(ctx, { harnesses, tasks })
}
