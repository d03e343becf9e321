import { dialog, safeStorage, utilityProcess } from 'electron'
import type { Cipher, HostOptions, Subprocess } from '@host/base/context'
import { drawPage } from './draw-page'
import { log } from './log'
import { isProxied, netFetch } from './net-fetch'
import { openExternal } from './pages'

export async function hostOptions(home: string): Promise<HostOptions> {
  const cipher = await keyring()
  return {
    home,
    env: process.env,
    log,
    cipher,
    fetch: netFetch,
    isProxied,
    confirm,
    openExternal,
    pickFolder,
    pickModelFile,
    fork,
    drawPage,
  }
}

async function confirm(message: string, detail: string, signal?: AbortSignal): Promise<boolean> {
  const buttons = ['Cancel', 'Allow']
  const { response } = await dialog.showMessageBox({
    type: 'question',
    message,
    detail,
    buttons,
    signal,
  })
  return buttons[response] === 'Allow'
}

async function pickFolder(): Promise<string | undefined> {
  const { filePaths } = await dialog.showOpenDialog({
    properties: ['openDirectory', 'createDirectory'],
  })
  return filePaths[0]
}

async function pickModelFile(): Promise<string | undefined> {
  const filters = [{ name: 'GGUF models', extensions: ['gguf'] }]
  return (await dialog.showOpenDialog({ properties: ['openFile'], filters })).filePaths[0]
}

function fork(script: string, args: string[]): Subprocess {
  const child = utilityProcess.fork(script, args, { stdio: ['ignore', 'ignore', 'pipe'] })
  return {
    stderr: child.stderr,
    send: (message) => child.postMessage(message),
    // Electron cannot end a process that is still starting.
    kill: () => void (child.kill() || child.once('spawn', () => child.kill())),
    onMessage: (listener) => void child.on('message', listener),
    onExit: (listener) => void child.once('exit', (code) => listener(`status ${code}`)),
  }
}

async function keyring(): Promise<Cipher | undefined> {
  // Without a keyring, Linux would encrypt with a password that everybody knows.
  if (process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text') {
    return undefined
  }
  // Electron 33, which the tests can run on, has only the methods that 45 deprecates.
  if (typeof safeStorage.encryptStringAsync !== 'function') {
    if (!safeStorage.isEncryptionAvailable()) return undefined
    return {
      encrypt: async (text) => safeStorage.encryptString(text),
      decrypt: async (bytes) => safeStorage.decryptString(Buffer.from(bytes)),
    }
  }
  if (!(await safeStorage.isAsyncEncryptionAvailable())) return undefined
  // It says yes on a Linux with no keyring too. Chromium's built-in key marks its output as v10.
  const probe = process.platform === 'linux' && (await safeStorage.encryptStringAsync('probe'))
  return {
    isPublic: probe && probe.toString('latin1').startsWith('v10'),
    encrypt: (text) => safeStorage.encryptStringAsync(text),
    decrypt: async (bytes) => (await safeStorage.decryptStringAsync(Buffer.from(bytes))).result,
  }
}
