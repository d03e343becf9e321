# The model only writes the question. The command that deletes is yours, and waits for your answer.
harnesses:
  - name: Clear old downloads
    description: Lists downloads that are over 30 days old, asks, and deletes them.
    steps:
      - name: list
        command: find ~/Downloads -type f -mtime +30 | tee ~/.old-downloads | grep . || echo none
      - name: summary
        when: { step: list, contains: / }
        tools: []
        prompt: |
          Say in two lines how many files these are, and name any that look important.

          {{steps.list}}
      - name: ask
        when: { step: list, contains: / }
        approval: 'Delete these old downloads? {{steps.summary}}'
      - name: delete
        when: { step: list, contains: / }
        command: xargs -d '\n' rm -v -- < ~/.old-downloads

tasks:
  - name: Clear old downloads
    harness: Clear old downloads
    prompt: Keep the disk from filling up.
    weekly: sat@10:00
    session: kept
    daily-tokens: 100k
