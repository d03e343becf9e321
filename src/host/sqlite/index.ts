export { openDatabase } from './database'
export { createSqliteStore } from './store'
