import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import { importMcp, listMcp, type McpImport, type McpServer } from '@core/api/tools'
import type { JsonObject } from '@core/util/json'
import { useServices } from '../state/services'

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

  async function change(what: Change, name: string, details: JsonObject = {}): Promise<void> {
    changes++
    servers.value = await callHost(hostFetch, `/api/mcp/${what}`, { name, ...details })
    changes++
  }

  async function add(text: string, trustMarks: boolean): Promise<McpImport> {
    const imported = await importMcp(hostFetch, text, { trustMarks })
    await refresh()
    return imported
  }

  const logOf = (name: string): Promise<string> =>
    callHost(hostFetch, `/api/mcp/log?name=${encodeURIComponent(name)}`)

  return { servers, refresh, change, add, logOf }
})
