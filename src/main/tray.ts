import { Menu, Tray } from 'electron'
import { appFile } from './pages'
import { summaryOf, trayMenu, type TrayActions, type TrayState } from './tray-menu'

type Look = 'idle' | 'running' | 'attention' | 'paused'

function lookOf({ waiting, paused, running, unseenFailure }: TrayState): Look {
  if (waiting.length > 0) return 'attention'
  if (paused) return 'paused'
  if (running > 0) return 'running'
  return unseenFailure ? 'attention' : 'idle'
}

/** macOS tints an image whose name ends in Template to suit the menu bar. */
const iconOf = (look: Look): string =>
  appFile('resources/tray', `${look}${process.platform === 'darwin' ? 'Template' : ''}.png`)

/** Puts the icon in the tray, and returns the function that keeps it up to date. */
export function createTray(actions: TrayActions): (state: TrayState) => void {
  const tray = new Tray(iconOf('idle'))
  if (process.platform !== 'darwin') tray.on('click', () => actions.open())
  // Until the store has been read, and if it cannot be, there must still be a way out.
  tray.setContextMenu(
    Menu.buildFromTemplate([{ label: 'Open', click: () => actions.open() }, { role: 'quit' }]),
  )
  let shown = { look: 'idle', menu: '' }

  return (state) => {
    const items = trayMenu(state, actions)
    const look = lookOf(state)
    // Equal labels can stand for other rows, and replacing a menu closes it under the pointer.
    const menu = JSON.stringify([items, [...state.next, ...state.recent].map(({ id }) => id)])
    if (look !== shown.look) tray.setImage(iconOf(look))
    if (menu !== shown.menu) tray.setContextMenu(Menu.buildFromTemplate(items))
    tray.setToolTip(`Zod · ${summaryOf(state)}`)
    shown = { look, menu }
  }
}
