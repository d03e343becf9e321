import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import type { MailAccount, MailAccountInput } from '@core/schema/mail'
import { useServices } from '../state/services'

/** The mail accounts that the host keeps. `add` and `test` give the problems that they met. */
export const useMailAccounts = defineStore('mail-accounts', () => {
  const { hostFetch } = useServices()
  const all = shallowRef<MailAccount[]>([])

  async function refresh(): Promise<void> {
    all.value = await callHost(hostFetch, 'GET /api/mail')
  }

  return {
    all,
    refresh,
    async add(input: MailAccountInput) {
      const { problems } = await callHost(hostFetch, 'POST /api/mail/add', { ...input, test: true })
      await refresh()
      return problems
    },
    async test(name: string) {
      return (await callHost(hostFetch, 'POST /api/mail/test', { name })).problems
    },
    async remove(name: string) {
      all.value = await callHost(hostFetch, 'POST /api/mail/remove', { name })
    },
  }
})
