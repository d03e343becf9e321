# The model only reads, and has no tool. Fixed steps move the file and add its row, in this folder alone.
harnesses:
  - name: File an invoice
    description: Reads an invoice, moves it to filed/, and adds a row to invoices.csv.
    steps:
      - name: read
        tools: []
        prompt: |
          Read the attached file, {{event.name}}, and give its details as an invoice. If it is no
          invoice or receipt, or could not be read, isInvoice is false. Guess nothing.

          {{input}}
        output:
          type: object
          required: [isInvoice, vendor, number, date, total, currency, label]
          properties:
            isInvoice: { type: boolean }
            vendor: { type: [string, 'null'], description: Who sent it }
            number: { type: [string, 'null'] }
            date: { type: [string, 'null'], format: date, description: When it was issued }
            total: { type: [number, 'null'], description: With tax. Negative for a credit note. }
            currency: { type: [string, 'null'], description: 'A code, such as EUR' }
            label:
              type: string
              description: The date, the vendor and the number, to start a file's name with
              pattern: '^[^./\\:*?"<>|][^/\\:*?"<>|]{0,79}$'
      # The move comes first. It refuses a file that was filed before, which then gets no second row.
      - name: move
        when: { step: read, field: isInvoice, equals: true }
        tool: move_file
        arguments:
          from: '{{event.path}}'
          to: 'filed/{{steps.read.label}} {{event.name}}'
      - name: row
        when: { step: read, field: isInvoice, equals: true }
        tool: append_row
        arguments:
          path: invoices.csv
          row:
            date: '{{steps.read.date}}'
            vendor: '{{steps.read.vendor}}'
            number: '{{steps.read.number}}'
            total: '{{steps.read.total}}'
            currency: '{{steps.read.currency}}'
            file: 'filed/{{steps.read.label}} {{event.name}}'
      - name: explain
        when: { step: read, field: isInvoice, equals: false }
        tools: []
        prompt: |
          Say in one sentence that {{event.name}} was not filed as an invoice, and what it is instead.

tasks:
  - name: File an invoice
    harness: File an invoice
    prompt: Receipts and credit notes count as invoices. Quotes and reminders do not.
    on-file: ~/Invoices
    match: '*.pdf, *.jpg, *.jpeg, *.png'
    folder: ~/Invoices
    tools: [move_file, append_row]
    allow: [move_file, append_row]
    session: kept
    max-tokens: 200k
