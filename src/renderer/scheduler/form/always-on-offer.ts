import { updateSettings } from '@core/settings'
import { reactive } from 'vue'
import { useData } from '../../state/data'
import { useWorld } from '../../state/world'

interface AlwaysOnOffer {
  isOpen: boolean
  alwaysOn: boolean
  launchAtLogin: boolean
  apply(): Promise<void>
}

/** Made once, on the desktop, beside the button that saves the first task. */
export function useAlwaysOnOffer(): AlwaysOnOffer {
  const { store, desktop } = useWorld()
  const { settings } = useData()

  const offer = reactive({
    isOpen: !!desktop && !settings.alwaysOn && !settings.alwaysOnOffered,
    alwaysOn: true,
    launchAtLogin: false,
    async apply(): Promise<void> {
      if (!offer.isOpen || !desktop) return
      await updateSettings(store, { alwaysOnOffered: true })
      if (!offer.alwaysOn) return
      await desktop.setAlwaysOn(true)
      if (offer.launchAtLogin) await desktop.setLaunchAtLogin(true)
    },
  })
  return offer
}
