import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from '@playwright/test'
import { expectAccessible } from '../support/axe'
import { conversation, say } from '../support/chat'
import { drawerOf, openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })

function folderWith(files: Record<string, string>) {
  const folder = test.info().outputPath('folder')
  mkdirSync(folder)
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return folder
}

test('an edit is approved by its diff, and Undo restores what is untouched', async ({
  app,
  profile,
  provider,
}) => {
  const folder = folderWith({ 'sum.js': 'function sum(a, b) {\n  return a - b\n}\n' })
  await profile.zod('folder', 'add', folder)
  const toolCalls = [
    { name: 'edit_file', arguments: { path: 'sum.js', old: 'a - b', new: 'a + b' } },
    { name: 'write_file', arguments: { path: 'notes.md', content: 'Fixed sum.\n' } },
  ]
  provider.answer((_, index) => (index === 0 ? { toolCalls } : 'Fixed.'))
  await say(app, 'Fix it')
  const ask = app.getByRole('group', { name: 'edit_file' })
  await expect(ask).toContainText(`Edit ${join(folder, 'sum.js')}?`)
  await expect(ask.getByRole('group', { name: 'Diff' })).toContainText(
    /- +return a - b\+ +return a \+ b/,
  )
  await expectAccessible(app)
  await button(app, 'Allow all once').click()

  const changed = conversation(app).getByRole('region', { name: 'Changed files' })
  await expect(changed).toContainText('Changed 2 files')
  writeFileSync(join(folder, 'notes.md'), 'Mine now.')
  await changed.getByRole('button', { name: 'Undo' }).click()
  await expect(changed).toContainText(/undone.*sum\.js.*notes\.md.*changed by something else/)
  expect(readFileSync(join(folder, 'sum.js'), 'utf8')).toContain('a - b')
  await expectAccessible(app)
  await button(app, 'Show the timeline').click()
  await expect(drawerOf(app).getByRole('region', { name: 'Changed files' })).toContainText('undone')
})

test('secrets and skills are kept in Settings, and show on a task', async ({ app, profile }) => {
  const skill =
    '---\nname: report\ndescription: Writes the weekly report.\nallowed-tools: Bash\n---\nGo.'
  await profile.zod('skill', 'add', folderWith({ 'SKILL.md': skill }))
  await button(app, 'Settings').click()
  await button(app, 'Tools').click()
  await expect(app.getByText('allowed-tools is ignored')).toBeVisible()
  await button(app, 'Add secret').click()
  const dialog = app.getByRole('dialog')
  await dialog.getByLabel('Name').fill('TRACKER')
  await dialog.getByLabel('Hosts').fill('https://api.example.com/v1')
  await button(app, 'Save').click()
  await expect(dialog.getByRole('alert')).toContainText('characters')
  await dialog.getByLabel('Value').fill('tok-12345678')
  await button(app, 'Save').click()
  await expect(app.getByText('{{secret.TRACKER}}', { exact: true })).toBeVisible()
  await expectAccessible(app)

  const { drawer, begin, save, row } = await openDrawer(app)
  await begin('Read api.example.com')
  await drawer.getByText('Model and tools').click()
  await drawer.getByRole('checkbox', { name: 'report', exact: true }).check()
  await drawer.getByRole('checkbox', { name: 'Send any request to api.example.com' }).check()
  await save()
  await expect
    .poll(() => profile.rows('tasks'))
    .toMatchObject([{ skills: ['report'], grants: ['http_request:api.example.com'] }])
  await button(app, 'Remove report').click()
  await expect(dialog).toContainText('will fail: "Read api.example.com"')
  await button(app, 'Remove').click()
  await row('Read api.example.com').getByRole('button', { name: 'Read api.example.com' }).click()
  await expect(drawer).toContainText('Use the secret TRACKER')
  await expect(drawer).toContainText('The skill "report" is not on this computer')
})
