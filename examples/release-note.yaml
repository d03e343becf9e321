# The prompt is too vague on purpose. The check flags each answer that has no version in it.
tasks:
  - name: Release note
    prompt: What is new on https://nodejs.org/en/about/previous-releases
    weekly: mon@09:00
    tools: [fetch_url]
    check-contains: 'Version:'
    session: kept
    max-tokens: 100k
