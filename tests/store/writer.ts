// A process that counts in the file given to it, and prints each count once it is saved.
import { transact } from '@core/store/transact'
import { createSqliteStore, openDatabase } from '@host/sqlite'

const [file, times] = process.argv.slice(-2)
const store = createSqliteStore(openDatabase(file!))
for (let n = 0; n < Number(times); n++) {
  const saved = await transact(store, async (tx) => {
    const count = ((await tx.get('counters', 'n'))?.count ?? 0) + 1
    tx.put('counters', { id: 'n', count })
    return count
  })
  await new Promise((resolve) => process.stdout.write(`${saved}\n`, resolve))
}
