// The channels that listen. Nothing else of them is loaded until one exists.
import { channelListenerOf, isTwoWay } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import type { Source } from '../events/listener'

const LISTENERS = {
  telegram: () => import('./telegram/listen'),
  ntfy: () => import('./ntfy/listen'),
}

export const channelListeners: Source = async (archive) =>
  (await list(archive, queries.all('channels'))).flatMap(({ id, name, kind, createdAt }) =>
    isTwoWay(kind)
      ? {
          id: channelListenerOf(id),
          title: `The channel "${name}"`,
          config: `${kind} ${createdAt}`,
          listen: async (listener) => (await LISTENERS[kind]()).listen(listener, id),
        }
      : [],
  )
