# The prompt is the list of feeds. A task may fetch the sites that its prompt names.
# The calendar is a private .ics address: `zod secret set CALENDAR < address.txt`. The step that
# writes has no tool, so no text in a feed or a mail can make it send your day anywhere.
harnesses:
  - name: Morning brief
    description: Reads your sources, then writes a short brief of what is new.
    steps:
      - name: read
        tools: [fetch_url]
        prompt: |
          Fetch each of these feeds: {{input}}
          List up to eight recent items from each, with the title, the link and one line about it.
          Name any feed that could not be read.
      - name: calendar
        needs: []
        tool: fetch_url
        arguments: { url: '{{secret.CALENDAR}}', days: today }
        on-error: continue
      - name: mail
        needs: []
        tool: search_mail
        arguments: { unread: true, since: 3 days }
        on-error: continue
      - name: write
        needs: [read, calendar, mail]
        tools: []
        prompt: |
          Write a brief of at most 250 words from the items below. Start with today's appointments
          and the mail that needs an answer, if there are any. Then give the news that matters most,
          by topic and with its links. Leave out news that the last brief had, and name any source
          that could not be read.

          {{previous}}

          The last brief, if there was one:
          {{lastRun}}

tasks:
  - name: Morning brief
    harness: Morning brief
    prompt: https://nodejs.org/en/feed/blog.xml https://blog.vuejs.org/feed.rss
    when: weekdays at 8:00
    session: kept
    daily-tokens: 100k
