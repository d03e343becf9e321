import { conversation, say, sidebar } from '../support/chat'
import { expect, test } from '../support/fixtures'

// With no worker and a clock that stands still, no lease can lapse by itself.
test.use({ serviceWorkers: 'block' })

test('a reload resumes its answer without waiting for the lease, and a second tab leaves it alone', async ({
  app,
  web,
  context,
  profile,
  provider,
}) => {
  await context.clock.setFixedTime(Date.now())
  provider.answer((_, index) => (index === 0 ? { text: 'Half', stall: true } : 'Whole'))
  await say(app, 'Hello')
  await expect(conversation(app)).toContainText('Half')

  const other = await web.open()
  await sidebar(other).getByText('Hello').click()
  await expect(conversation(other)).toContainText('Half')
  await other.close()
  await expect.poll(() => profile.rows('runs')).toMatchObject([{ status: 'running', crashes: 0 }])
  expect(provider.requests).toHaveLength(1)

  await app.reload()
  await expect.poll(() => profile.rows('runs')).toMatchObject([{ status: 'done', reply: 'Whole' }])
  expect(provider.requests).toHaveLength(2)
})
