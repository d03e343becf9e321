# The prompt is the list of feeds. A task may fetch the sites that its prompt names.
harnesses:
  - name: Morning brief
    description: Reads feeds, then writes a short brief of what is new.
    steps:
      - name: read
        tools: [fetch_url]
        prompt: |
          Fetch each of these feeds: {{input}}
          List up to eight recent items from each, with the title, the link and one line about it.
          Name any feed that could not be read.
      - name: write
        tools: []
        prompt: |
          Write a brief of at most 200 words from the items below. Lead with what matters most,
          group by topic and keep the links. Leave out what the last brief already said.

          {{steps.read}}

          The last brief, if there was one:
          {{lastRun}}

tasks:
  - name: Morning brief
    harness: Morning brief
    prompt: https://nodejs.org/en/feed/blog.xml https://blog.vuejs.org/feed.rss
    when: weekdays at 8:00
    session: kept
    daily-tokens: 100k
