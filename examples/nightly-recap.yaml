tasks:
  - name: Nightly recap
    prompt: >-
      Recap my chats of the last day. Call search_history with since "24 hours" and no query, then
      list what was decided, what is still open and what I said I would do. Skip earlier recaps.
      With no chats, there is nothing to report.
    daily: '21:00'
    only-if-news: true
    tools: [search_history]
    session: kept
