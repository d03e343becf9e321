import { z } from 'zod'
import { clip } from '@core/util/text'
import { defineTool, type Tool } from '../tool'
import type { Skills } from './library'

/** Every request carries the descriptions, so many skills have to share this length. */
const CATALOG_LENGTH = 4_000
const MIN_DESCRIPTION_LENGTH = 100

export const loadSkill = (skills: Skills): Tool =>
  defineTool({
    name: 'load_skill',
    description: "Get a skill's instructions, or one of its files.",
    effect: 'read',
    input: { name: z.string(), file: z.string().optional() },
    isUsable: () => skills.list().length > 0,
    brief() {
      const all = skills.list()
      if (all.length === 0) return undefined
      const length = Math.max(MIN_DESCRIPTION_LENGTH, Math.floor(CATALOG_LENGTH / all.length))
      return [
        'The user added these skills. When one fits the work, first get it with load_skill, and follow its instructions:',
        ...all.map(({ name, description }) => `- ${name}: ${clip(description, length)}`),
      ].join('\n')
    },
    run: ({ name, file }) => skills.read(name, file),
  })
