import type { Channel } from '@core/schema'
import { queries } from '@core/store/queries'
import { useLiveScan, type Live } from '../state/live-query'

export const useChannels = (): Live<Channel[]> => useLiveScan(() => queries.all('channels'))
