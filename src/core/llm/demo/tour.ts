import type { Script } from './scene'

/** The chat opens the provider settings for this suggestion, and does not send it. */
export const CONNECT_A_MODEL = 'Connect a model'

/** Prompts that the demo has a script for. */
export const DEMO_PROMPTS = [
  'What is 1234 * 5678?',
  'Show me every card',
  'Remember that I take my tea black',
  'Remind me in 1 minute to stretch',
  'Every 10 seconds, tell me the time',
]

export const OFFER = `I am Zod's demo provider. I follow a script, and have none for that, but the tools that I call are real. Try one of these, or connect a model to ask anything.

[suggestions]
${[...DEMO_PROMPTS, CONNECT_A_MODEL].join('\n')}`

const CARDS = `[thinking]
The user wants to see the cards
A made-up release report can hold all sixteen
[/thinking]
Here are all sixteen cards, filled with a made-up release report.

[badges]
#v2.4.0
@Release candidate
!1 blocker
[findings]
success: All 412 tests pass
info: The bundle grew by 3%
error: The Windows installer is not signed
[viz]
Build time by step
Install: 42 s
Compile: 95 s
Test: 128 s
Package: 61 s
[todos]
[x] Freeze the branch
[ ] Sign the installer
[ ] Publish the notes
[code:ts]
export const isReady = (checks: Check[]) => checks.every((check) => check.passed)
[/code]
[files]
CHANGELOG.md
release/checksums.txt
[divider]
[tool:check_links]
38 links checked, none broken
[error:Signing]
The certificate expired on Friday.
[security-warning]
A token appears in the build log. Replace it before you publish.
[team-feedback]
Writer: The notes are ready.
Tester: Upgrading from 2.3 works.
[html]
<div class="stats">
  <div class="stat"><div class="stat-title">Downloads</div><div class="stat-value">12,480</div></div>
  <div class="stat"><div class="stat-title">Crash-free</div><div class="stat-value text-success">99.7%</div></div>
</div>
[/html]
[confirmation]
Publish the release once the installer is signed.
- write_file
- notify
[task-completed] Report ready
[suggestions]
Every 10 seconds, tell me the time
${CONNECT_A_MODEL}`

export const showCards: Script = ({ ask }) =>
  /\b(show|all|every|demo)\b.*\bcards?\b/i.test(ask) ? CARDS : undefined

export const acknowledge: Script = ({ ask }) =>
  /^(I )?(approve|reject)/i.test(ask)
    ? 'Noted. A model would act on your decision here; the demo only shows the card.'
    : undefined
