x-steps: &steps
  - when: first
  - when: second
  - do: compact
    expect: {events: {type: session_compact, data: {fromExtension: false}}, side: {min: 1}}
  - when: third
    expect: {user: [{not: {equals: first}}, third]}
  - do: new-session
  - when: elsewhere
    expect: {user: {not: third}}
  - do: resume
  - when: fourth
    model: [{calls: ticket_chart, with: {follow: true}, abort: true}]
    expect: {user: [third, {not: elsewhere}], console: stopped following}
  - do: fork
    expect: {events: {type: session_start, data: {reason: fork}}}
  - when: fifth
    expect: {user: [third, {not: fourth}]}

scenarios:
  - {name: over RPC, steps: *steps}
  - {name: in print mode, mode: print, steps: *steps}
  - {name: in a terminal, mode: tui, steps: *steps} # warns: reports.ts:18: screen-noise

  - name: a prompt takes the place of a draft
    mode: tui
    steps:
      - when: /draft Bug # warns: reports.ts:25: screen-noise
        expect: {events: {type: "tickets:drafted", data: {title: Bug}}}
      - keys: [" report"]
        expect: {editor: {equals: "Ticket: Bug report"}}
      - when: Hi
        expect: {user: {equals: Hi}, editor: {equals: ""}}
      - when: /queue
      - keys: [down, enter]
      - wait: {notify: Staging}
    expect: {dialogs: {answer: Staging}}

  - name: Pi asks again after an overflow
    settings: {compaction: {enabled: true, keepRecentTokens: 1}}
    steps:
      - when: first
      - when: second
        model:
          - error: {status: 400, message: "prompt is too long: 213462 tokens > 200000 maximum"}
          - says: recovered
        expect: {text: recovered}

  - name: a call that a tool makes is mocked, blocked and seen
    pi: ">=1.10"
    mocks: {bash: pretend}
    steps:
      - when: Chart it
        model:
          - {calls: ticket_chart, with: {via: touch really-ran}, expect: pretend}
          - {calls: ticket_chart, with: {via: git push --force}, expect: no force pushes}
          - says: Done.
        expect:
          files: {really-ran: false}
          calls: [{tool: bash, mocked: true}, {tool: bash, blocked: true}]

  - name: the package's path is one path
    steps:
      - when: Hi
        expect: {system: "${package}/skills/triage/SKILL.md"}
