appId: app.zod.desktop
artifactName: Zod-${version}-${os}-${arch}.${ext}
directories:
  output: dist
  buildResources: build
publish: null

files:
  - out/{main,preload,renderer,engine,jobs}/**
  - resources/**
  # What was compiled here for an old Node must not ship: Electron uses the prebuilt binary.
  - from: node_modules/better-sqlite3
    to: node_modules/better-sqlite3
    filter: [package.json, LICENSE, lib/**, prebuilds/**]
  - from: node_modules/@node-llama-cpp
    to: node_modules/@node-llama-cpp
    filter: ['${os}-${arch}*/**']
# The `zod` command shares these, and neither its Node nor the system can read from an archive.
asarUnpack: ['node_modules/**']
beforeBuild: build/bundled.js
afterPack: build/add-command.js
afterAllArtifactBuild: build/deb.js
electronLanguages: [en, en-US]

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableCookieEncryption: true
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  # Flipping a fuse breaks the signature, without which Apple silicon will not start the app.
  resetAdHocDarwinSignature: true

mac:
  target: dmg
  category: public.app-category.productivity
  icon: build/icon.png

win:
  target: nsis
  icon: build/icon.png

# The default AppImage runtime needs FUSE 2, and starts the app without Chromium's sandbox.
toolsets:
  appimage: 1.0.3

linux:
  # build/deb.js adds the deb.
  target: AppImage
  # `zod` is the command line.
  executableName: zod-desktop
  category: Utility
  syncDesktopName: true
  icon: build/icons
