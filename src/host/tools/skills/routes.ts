import { z } from 'zod'
import type { Skill } from '@core/api/types'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../../base/context'
import { serve, type Router } from '../../base/serve'
import type { Skills } from './library'

export function serveSkills(router: Router, context: HostContext, skills: Skills): void {
  /** Asks outside the page, since every chat and task can then read the folder's files. */
  async function confirm({ name, source }: Skill): Promise<void> {
    const detail = `${source}\n\nChats and tasks can then read its files and follow its instructions.`
    if (!(await context.confirm(`Add the skill ${name}?`, detail)))
      throw new InputError('That skill was not confirmed. From a terminal, use: zod skill add DIR')
  }

  serve(router, 'GET /api/skills', null, skills.list)
  serve(router, 'POST /api/skills/add', z.object({ path: z.string() }), ({ path }, { fromPage }) =>
    skills.add(path, fromPage ? confirm : undefined),
  )
  serve(router, 'POST /api/skills/pick', null, async () => {
    const path = await context.pickFolder?.()
    return path ? skills.add(path) : null
  })
  serve(router, 'POST /api/skills/remove', z.object({ name: z.string() }), ({ name }) =>
    skills.remove(name).then(skills.list),
  )
}
