# Every key of the config. everything.json holds what it must mean.
pi: [0.85.1, 1.10]
advisory: [latest]
timeout: 90s
rules: {host-dependency: off, tool-schema: error}
ignore:
  - {rule: tool-schema, name: greet, reason: Anthropic only}
  - {rule: asset-missing, file: "docs/**", reason: optional}
exercise: {skip: [deploy]}
route: git
pack: {command: make tarball, dir: dist}
sandbox: {env: [DEMO_KEY], read: [fixture], network: [api.example.com]}
live: {env: [LLM_KEY], network: [llm.example.com], url: "https://llm.example.com/v1", turns: 4, tokens: 9000, cost: $0.25}

workspace:
  exclude: [deprecated/**]
  together: true
  packages: {pi-old: {pi: [0.74.2]}}

expect:
  extensions: 1
  tools: [greet]
  skills: {exactly: [greeting]}
  commands: {count: 2, include: [hello]}
  themes: []
  coverage: 72.5%
  files: {include: [LICENSE], exclude: ["**/*.test.ts"]}

guards:
  - {name: in Git, pi: ">=0.85", git: true, setup: git tag v1, rows: [{name: force push, bash: git push --force, expect: block, reason: force}]}
  - {calls: write, with: {path: .env}, expect: allow, cwd: sub, entries: [{type: mode, data: {plan: true}}], ui: cancel}
  - rows: {bash: ls, expect: allow}

scenarios:
  - name: files a ticket
    args: [--no-context-files]
    env: {TICKET_TEAM: core, PORT: 080}
    files: {AGENTS.md: canary, ~/.config/tickets.json: {team: core}}
    fixture: fixture
    git: {branch: trunk}
    trust: false
    settings: {retry: true, theme: light}
    companions: [npm:pi-other, fixture]
    timeout: 5
    threshold: 80%
    provider: acme/acme-1
    entries: [{user: Earlier}, {assistant: Noted}]
    mocks:
      bash:
        - {if: {command: ls, all: true}, text: a.txt}
        - {if: {command: pwd}, real: true}
        - {content: [{type: text, text: nope}], details: {code: 1}, isError: true}
    ui:
      confirm: {"Delete?": false}
      select: [1, Staging, {index: 0}, {title: Where, cancel: true}]
      input: {answer: Ada}
      editor: cancel
    bin:
      pi: [{output: done}, {stderr: crashed, exit: 1, delay: 20ms, files: {out.txt: x}}, {if: {args: -v}, jsonl: [{type: a}]}]
      gh: absent
    http:
      API: [{if: {method: POST}, status: 201, json: {id: 1}}, {body: hello, headers: {x-a: b}}]
    side:
      - {if: summarise, says: A summary.}
      - {if: {system: child}, model: [{calls: ls}, says: Listed.]}
      - {error: 429}
    steps:
      - when: File a ticket
        model:
          - calls: ticket_create
            with: {title: Bug, version: 1.10, code: 007, draft: no, open: true, owner: null}
            expect: {text: created, details: {id: 42}, mocked: false}
            save: {id: details.id, number: {from: text, matches: '#(\d+)'}}
          - says: Two at once.
            calls:
              - {calls: bash, with: {command: rm}, expect: {blocked: true, reason: dangerous}}
              - {calls: nope, expect: {error: unknown}}
          - error: {status: 503, message: overloaded}
        expect:
          system: {not: canary}
          user: {equals: File a ticket}
          requests: 3
          notify: {count: {min: 1, max: 2}, level: info}
          dialogs: {any: [a, {matches: ^b}]}
          calls: {all: [{tool: bash, with: {count: 2}}]}
          files: {out.txt: x, gone.txt: false}
          bin: {pi: 2}
          http: {API: {json: {title: Bug}}}
      - bash: echo $TICKET_ROOT
        save: {root: text}
        expect: {text: tickets, exit: 3}
      - run: node ${package}/worker.js
        expect: {error: true, stderr: {contains: [a, b]}}
      - do: new-session
        ui: {confirm: yes}
    expect: {entries: {type: ticket}}
  - name: draws
    mode: tui
    size: 40x12
    live: true
    pi: [0.85, ">=1"]
    repeat: {times: 5, pass: 80%}
    setup: [node seed.mjs]
    steps:
      - keys: [down, enter]
        expect: {screen: Picked}
      - wait: {entries: {data: {done: {gte: 1, lt: "${id}"}, gt: text}}}
      - {wait: 1.5, expect: {calls: {blocked: true}}}
baseline: 1.2.0
plugin: {config: {word: Hi}}
