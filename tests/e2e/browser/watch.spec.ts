import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a watched price is set up in the form, and shown with its history', async ({
  app,
  profile,
  provider,
  serve,
}) => {
  let price = 129
  const { origin } = await serve((_, response) =>
    response.end(JSON.stringify({ at: Date.now(), offers: [{ price }] })),
  )
  const { drawer, begin, button, field, save } = await openDrawer(app)
  await begin('Price')
  await button('Watch for a change').click()
  await field('Watch').selectOption('A web page or feed')
  await field('URL').fill(origin)
  await field('Report below').fill('cheap')
  await button('Save').click()
  await expect(field('Report below')).toHaveAccessibleDescription(/must be a number/)
  await field('Report below').fill('99,50')
  await button('Show what it sees').click()
  await expect(drawer.getByRole('alert')).toContainText('A limit needs one number')
  await field('JSON path').fill('offers.0.price')
  await button('Show what it sees').click()
  await expect(drawer).toContainText('The number is 129, which is not below 99.5.')
  await expectAccessible(app)
  await save()

  const [task] = await profile.rows('tasks')
  for (price of [129, 135, 119, 95]) await profile.run(task!.id)
  expect(provider.requests).toHaveLength(1)
  await button('Price').click()
  const chart = drawer.getByRole('img', { name: /The watched number/ })
  await expect(chart).toHaveAccessibleName(/Lowest 95, highest 135/)
  await drawer.getByRole('button', { name: /Hello from/ }).click()
  await expect(drawer.getByRole('region', { name: /What changed/ })).toContainText(
    '+offers.0.price: 95',
  )
  await expect(chart).toBeVisible()
  await expectAccessible(app)
})

test('saving a watch on a page that needs scripts says so', async ({ app, serve }) => {
  const { origin } = await serve((_, response) =>
    response.end('<html><div id="root"></div><script src="app.js"></script>'),
  )
  const { begin, button, field, save } = await openDrawer(app)
  await begin('Shop')
  await button('Watch for a change').click()
  await field('Watch').selectOption('A web page or feed')
  await field('URL').fill(origin)
  await save()
  await expect(app.getByText('This page seems to need scripts')).toBeVisible()
})
