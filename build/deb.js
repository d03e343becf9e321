// Makes the deb from the unpacked Linux app. electron-builder's own target would download Ruby and
// fpm for what dpkg-deb does alone.
import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'

const { version, description, desktopName } = JSON.parse(readFileSync('package.json', 'utf8'))
const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' })

const DESKTOP_ENTRY = `[Desktop Entry]
Type=Application
Name=Zod
Comment=${description}
Exec=/opt/Zod/zod-desktop %U
Icon=zod-desktop
Terminal=false
Categories=Utility;
StartupWMClass=${desktopName.replace(/\.desktop$/, '')}
`

const control = (architecture, kilobytes) => `Package: zod-app
Version: ${version}
Architecture: ${architecture}
Maintainer: Zod
Section: utils
Priority: optional
Installed-Size: ${kilobytes}
Depends: libasound2, libatspi2.0-0, libgbm1, libgtk-3-0, libnotify4, libnss3, libsecret-1-0, libxss1, libxtst6, xdg-utils
Recommends: bubblewrap, socat
Description: An agent that runs your tasks while you are away
 ${description}
`

export default function buildDeb({ outDir }) {
  if (process.platform !== 'linux') return []
  const app = join(
    outDir,
    process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`,
  )
  const architecture = run('dpkg', '--print-architecture').trim()
  const root = mkdtempSync(join(outDir, 'deb-'))
  function place(path) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    return join(root, path)
  }

  try {
    run('cp', '-a', app, place('opt/Zod'))
    symlinkSync('/opt/Zod/zod-desktop', place('usr/bin/zod-desktop'))
    symlinkSync('/opt/Zod/resources/bin/zod', place('usr/bin/zod'))
    writeFileSync(place(`usr/share/applications/${desktopName}`), DESKTOP_ENTRY)
    for (const icon of readdirSync('build/icons')) {
      const size = icon.replace('.png', '')
      cpSync(
        join('build/icons', icon),
        place(`usr/share/icons/hicolor/${size}/apps/zod-desktop.png`),
      )
    }
    writeFileSync(place('DEBIAN/control'), control(architecture, parseInt(run('du', '-sk', root))))
    run('chmod', '-R', 'u=rwX,go=rX', root)
    // Chromium's sandbox uses this where a user may not make namespaces, as on Ubuntu 24.04.
    chmodSync(join(root, 'opt/Zod/chrome-sandbox'), 0o4755)
    const file = join(outDir, `Zod-${version}-linux-${architecture}.deb`)
    run('dpkg-deb', '--root-owner-group', '--build', root, file)
    return [file]
  } finally {
    rmSync(root, { recursive: true })
  }
}
