import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { importMcp, listMcp } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { InputOf } from '@core/api/routes'
import type { McpImport, McpServer } from '@core/api/types'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

type Change = 'server' | 'tool' | 'restart' | 'remove' | 'sign-in' | 'sign-out'

/** The host's MCP servers. They are held in memory only, never in the page's storage. */
export const useMcp = defineStore('mcp', () => {
  const { hostFetch } = useServices()
  /** Undefined until first loaded. */
  const servers = shallowRef<McpServer[]>()
  let changes = 0

  async function refresh(): Promise<void> {
    const before = changes
    const listed = await listMcp(hostFetch)
    // A list from before a change would flip its switch back.
    if (changes === before) servers.value = listed
  }

  async function change<C extends Change>(
    what: C,
    name: string,
    details?: Omit<InputOf<`POST /api/mcp/${C}`>, 'name'>,
  ): Promise<void> {
    changes++
    servers.value = await callHost(hostFetch, `POST /api/mcp/${what as Change}`, {
      name,
      ...details,
    })
    changes++
  }

  async function add(text: string, trustMarks: boolean): Promise<McpImport> {
    const imported = await importMcp(hostFetch, text, { trustMarks })
    for (const note of imported.notes ?? []) useToasts().show(note)
    await refresh()
    return imported
  }

  const logOf = (name: string): Promise<string> => callHost(hostFetch, 'GET /api/mcp/log', { name })

  const cancelAdding = (): Promise<unknown> => callHost(hostFetch, 'POST /api/mcp/import/cancel')

  return { servers, refresh, change, add, cancelAdding, logOf }
})
