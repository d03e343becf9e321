// What a test page gets as `subject`.
export { keepArchived } from '@renderer/background/archive'
export { openLocalStore } from '@renderer/background/local-store'
