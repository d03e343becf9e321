# The prompt is the list, with one address a line. A task may fetch the sites that its prompt names.
harnesses:
  - name: Report over a list
    description: Reads each page on a list, a few at a time, and writes one report.
    steps:
      - name: each
        for-each: '{{input}}'
        tools: [fetch_url]
        rounds: 2
        on-error: continue
        prompt: |
          Fetch {{item}} and no other address. Give its main facts in up to five lines, with any
          prices, versions and dates. If it cannot be read, say only that, and why.
      - name: report
        tools: []
        prompt: |
          Write a report from the notes below, in at most 300 words. Lead with what differs from the
          last report, then give each page a line or two with its link. Name any that was not read.

          {{steps.each}}

          The last report, if there was one:
          {{lastRun}}

tasks:
  - name: Report over a list
    harness: Report over a list
    prompt: |
      https://nodejs.org/en/about/previous-releases
      https://releases.electronjs.org/schedule
    weekly: mon@09:00
    session: kept
    max-tokens: 500k
    max-cost: '1.00'
