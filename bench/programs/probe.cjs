// Loaded before an app, as a debugger would slow it. Prints when a window can first be typed in.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- `-r` takes CommonJS.
const { app } = require('electron')

const TYPEABLE = `new Promise((resolve) => {
  const look = () => document.querySelector('textarea') ? requestAnimationFrame(resolve) : setTimeout(look, 2)
  look()
})`

app.on('browser-window-created', (_, { webContents }) => {
  webContents.once('dom-ready', async () => {
    await webContents.mainFrame.executeJavaScript(TYPEABLE)
    console.log(`usable ${Date.now()}`)
  })
})
