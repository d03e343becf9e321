# Save the key first: `zod secret set SHOP --host api.shop.example < key.txt`. No model sees it.
# A check costs no tokens. The model is called once, when the price falls below the limit.
tasks:
  - name: Price alert
    watch: https://api.shop.example/v1/products/kettle
    watch-header: 'Authorization: Bearer {{secret.SHOP}}'
    watch-json: offers.0.price
    watch-below: '100'
    prompt: Tell me in one line what the price is now, and what it was before.
    every: 1 hour
    tools: none
    session: kept
    alert-after: 1 day
    daily-tokens: 20k
