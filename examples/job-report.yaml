# First add the skill in skills/job-report, and import crontab.txt, which has the task "Disk check".
tasks:
  - name: Disk report
    after: Disk check
    prompt: Report on this job's output. A disk that is over 85% full is a warning.
    skill: job-report
    tools: none
    session: kept
    daily-tokens: 50k
