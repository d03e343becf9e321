// Draws every icon: `node build/draw-icons.js [path of Chromium]`. The results are committed.
import { chromium } from '@playwright/test'

const stroke = (path, colour, width) =>
  `<path d="${path}" fill="none" stroke="${colour}" stroke-width="${width}"
    stroke-linecap="round" stroke-linejoin="round"/>`

/** A Z on a dial, whose hand has nearly come round. */
const onTile = (tile) => `
  <linearGradient id="dusk" x2="0" y2="1">
    <stop stop-color="#6a74e8"/><stop offset="1" stop-color="#3a42a8"/>
  </linearGradient>
  <rect ${tile} fill="url(#dusk)"/>
  ${stroke('M16 7a9 9 0 1 0 8.7 6.67', '#b9befa', 1.3)}
  <circle cx="21.6" cy="8.95" r="1.6" fill="#ffd27a"/>
  ${stroke('M12.4 12.2h7.2l-7.2 7.6h7.2', '#fff', 2.1)}`

/** The margin is the one that macOS expects. */
const APP = onTile('x="3" y="3" width="26" height="26" rx="6"')
/** A phone cuts its own shape out of this. */
const FULL = onTile('width="32" height="32"')

/** Each state has its own shape, because a template image has no colour. */
const TRAY = {
  idle: { colour: '#5b65dc', mark: 'M11 10.5h10l-10 11h10' },
  running: { colour: '#1f9150', mark: 'M13 10.5v11l9-5.5zM15 14v4l3-2z' },
  attention: { colour: '#d9730d', mark: 'M16 8.5v9M16 23.4v.1' },
  paused: { colour: '#767a83', mark: 'M12.5 10.5v11M19.5 10.5v11' },
}

const disc = (colour, extra = '') => `<circle cx="16" cy="16" r="15" fill="${colour}" ${extra}/>`

const browser = await chromium.launch({ executablePath: process.argv[2] })
const page = await browser.newPage()

async function draw(path, size, shapes) {
  await page.setContent(`<svg viewBox="0 0 32 32" width="${size}" height="${size}">${shapes}</svg>`)
  await page.locator('svg').screenshot({ path, omitBackground: true })
}

await draw('build/icon.png', 1024, APP)
await draw('resources/icon.png', 256, APP)
for (const size of [32, 64, 128, 256, 512]) await draw(`build/icons/${size}x${size}.png`, size, APP)
const INSTALL = 'src/renderer/public/install'
for (const size of [192, 512]) await draw(`${INSTALL}/icon-${size}.png`, size, APP)
for (const size of [180, 512]) await draw(`${INSTALL}/full-${size}.png`, size, FULL)

for (const [state, { colour, mark }] of Object.entries(TRAY)) {
  await draw(`resources/tray/${state}.png`, 32, disc(colour) + stroke(mark, '#fff', 3.4))
  const cutOut = `<mask id="mark">${disc('#fff')}${stroke(mark, '#000', 3.4)}</mask>`
  const template = cutOut + disc('#000', 'mask="url(#mark)"')
  await draw(`resources/tray/${state}Template.png`, 16, template)
  await draw(`resources/tray/${state}Template@2x.png`, 32, template)
}
await browser.close()
