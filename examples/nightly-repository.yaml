# The commands run in the sandbox, which can write only in this folder and has no network.
# To pull over HTTPS or to install packages, grant those hosts too, as in `fetch_url:github.com`.
# The sandbox has none of your credentials. For a private remote, make a task with
# `command: git pull --ff-only`, and give this one `after:` in place of `daily:`.
tasks:
  - name: Nightly repository
    folder: ~/code/project
    prompt: >-
      Run the tests of the repository in your folder. If they pass, there is no news. If any fail,
      read the failure and the code, make the smallest fix, and run the tests again, until they
      pass. Then commit the fix on a new branch, named zod/fix- and today's date. Report the branch,
      the cause and the change. If you cannot fix it, commit nothing, and say what you found.
    instructions: >-
      Start with `git status`. If there are uncommitted changes, they are the user's: run the tests,
      report any failure, and change nothing. If the branch has a remote, try `git pull --ff-only`,
      and say so if that fails. Never weaken or delete a test, and never push.
    daily: '02:00'
    tools: [run_command, list_files, search_files, read_file, edit_file]
    allow: [run_command, edit_file]
    rounds: 40
    deadline: 45m
    only-if-news: true
    session: kept
    max-tokens: 1M
