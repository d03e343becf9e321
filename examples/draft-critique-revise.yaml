# zod harness run "Draft, critique, revise" "A note that asks the team to write shorter notes"
harnesses:
  - name: Draft, critique, revise
    description: Drafts a text, has two critics read it side by side, and revises it.
    steps:
      - name: draft
        tools: []
        prompt: |
          Write a first draft for the request below. Give only the draft.

          {{input}}
      - name: substance
        tools: []
        instructions: You are an exacting editor. You care about what is claimed.
        prompt: |
          List the three weakest points of this draft: what is wrong, unsupported or missing.

          {{steps.draft}}
      - name: style
        needs: [draft]
        tools: []
        instructions: You are an exacting editor. You care about how it reads.
        prompt: |
          List the three passages of this draft that most need to be clearer or shorter.

          {{steps.draft}}
      - name: revise
        needs: [substance, style]
        tools: []
        prompt: |
          Revise this draft in the light of both critiques. Give only the final text.

          {{steps.draft}}

          The request: {{input}}

          On substance: {{steps.substance}}

          On style: {{steps.style}}
