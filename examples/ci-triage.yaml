# In the repository's settings on GitHub, add a webhook for "Workflow runs" with the content type
# application/json, and this task's address and secret. Runs that pass cost no tokens.
# The jobs of a private repository need a token: `zod secret set GITHUB --host api.github.com`.
# Then give the first step `tool: http_request`, and the header `Authorization: Bearer {{secret.GITHUB}}`.
harnesses:
  - name: Triage a CI failure
    description: Fetches the jobs of a failed GitHub workflow run, and says what broke.
    steps:
      - name: jobs
        tool: fetch_url
        arguments: { url: '{{event.workflow_run.jobs_url}}' }
        on-error: continue
      - name: triage
        tools: []
        prompt: |
          Triage the failed workflow run in the attached webhook. {{input}}

          Its jobs, if they could be fetched:
          {{steps.jobs}}

tasks:
  - name: Triage a CI failure
    harness: Triage a CI failure
    prompt: >-
      Name the repository, the branch, the commit, and the job and step that failed. Say whether the
      change or the build machines are the likelier cause, and what to try first. You have no logs,
      so mark a guess as a guess. Use at most 120 words, and end with the link to the run.
    on-webhook: true
    if-header: 'X-GitHub-Event: workflow_run'
    if-field: [action=completed, workflow_run.conclusion=failure|timed_out|startup_failure]
    tools: [fetch_url]
    allow: ['fetch_url:api.github.com']
    daily-tokens: 500k
