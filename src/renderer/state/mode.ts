/** Set where `zod daemon --web` served the page, which is then a thin client. */
export const serverBuild = document.documentElement.dataset.serverBuild

/** Where the user allows a command or a folder that a page asks for. */
export const WHERE_TO_CONFIRM = serverBuild
  ? 'on the server'
  : window.zod
    ? 'in a system dialog'
    : 'in the terminal that runs zod web'

/** The machine that has the keys, the files and the models. */
export const HOST_MACHINE = serverBuild ? 'the server' : 'this computer'
