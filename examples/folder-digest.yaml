# The task can read this folder and no other, and it has no tool that writes.
tasks:
  - name: Folder digest
    folder: ~/Documents
    watch-path: ~/Documents
    prompt: >-
      Tell me what is new or changed in the watched folder. Read up to five of those files, the
      newest first, and give each one or two lines.
    daily: '18:00'
    tools: [list_files, read_file]
    session: kept
    daily-tokens: 100k
