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
# llama.cpp's addon loads the libraries beside it, which the system cannot read from an archive.
asarUnpack: ['**/*.node', 'node_modules/@node-llama-cpp/*/bins/**']
beforeBuild: build/bundled.js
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

linux:
  target: [AppImage, deb]
  # `zod` is the command line.
  executableName: zod-desktop
  category: Utility
  maintainer: Zod
  icon: build/icons
