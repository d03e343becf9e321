# The model is called on the first check, and after that only when the page has changed.
# To compare only a part of the page, add a CSS selector, such as `selector: main`.
tasks:
  - name: Page watcher
    watch: https://nodejs.org/en/about/previous-releases
    prompt: >-
      Say in a few lines what changed on the watched page and why it might matter. On the first
      check, say what the page shows now. Changed dates, counters and adverts are not news.
    every: 1 hour
    only-if-news: true
    tools: none
    session: kept
    daily-tokens: 100k
