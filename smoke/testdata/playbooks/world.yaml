scenarios:
  - name: furnished
    fixture: ../fixture
    files:
      AGENTS.md: CANARY
      ~/.config/tickets.json: {team: core, root: "${project}"}
      ~/.pi/agent/settings.json: {packages: [], theme: light}
      .pi/prompts/local.md: A prompt of the project
    git: {branch: trunk}
    env: {TICKET_TEAM: core}
    args: [--no-context-files]
    companions: ../companion
    http:
      TRACKER_URL:
        - {if: {json: {title: Spam}}, status: 403, body: refused}
        - {status: 201, headers: {x-trace: t1}, json: {id: 1}}
        - again
    bin:
      gh:
        - {if: --version, output: gh 2}
        - {output: "#7 Fix it", delay: 10ms, files: {gh.log: listed, ~/gh.log: too}}
        - {stderr: rate limited, exit: 4}
      pi: [{output: Task done}, {jsonl: [{type: message_end, message: {content: [{text: raw}]}}]}, {stderr: crashed, exit: 1}, {}]
      sed: absent
    steps:
      - when: /local
        expect: {user: A prompt of the project, system: {not: CANARY}}
      - when: /wave
        expect: {notify: the companion waves}
      - bash: echo $TICKET_ROOT ${TICKET_TEAM} '$${home}'
        save: {root: {matches: '\S+'}}
        expect: {text: {equals: "tickets-root core $${home}"}}
      - run: node ${package}/worker.js; echo ${root} >&2; git status --short --branch; git log --format=%s -- docs
        expect: {stdout: {equals: "worker for core\n## trunk\nInitial commit"}, stderr: tickets-root}
      - run: command -v sed
        expect: {error: true}
      - run: gh --version
        expect: gh 2
      - bash: exit 3
        expect: {exit: 3}
      - bash: exit 4 # fails: exit code 4
      - run: exit 0 # fails: exit code 0
        expect:
          error: true
          stdout: worker # fails: ""
          stderr: worker # fails: ""
      - when: Use the stubs
        model:
          - {calls: ticket_sync, with: {title: Bug}, expect: '201 t1 {"id":1}'}
          - {calls: ticket_sync, with: {title: Spam}, expect: 403 - refused}
          - {calls: ticket_sync, with: {title: Bug}, expect: 200 - again}
          - {calls: ticket_pr, expect: "#7 Fix it"}
          - {calls: ticket_pr, expect: {error: true, text: rate limited}}
          - {calls: ticket_pr, expect: {error: true, text: rate limited}}
          - {calls: delegate, with: {task: a}, expect: {text: {equals: Task done}}}
          - {calls: delegate, with: {task: b, self: true}, expect: {text: {equals: raw}}}
          - {calls: delegate, with: {task: c}, expect: {error: true, text: crashed}}
          - {calls: delegate, with: {task: Echo this}, expect: {text: {equals: Echo this}}}
          - says: Done.
        expect:
          http:
            TRACKER_URL: [{count: 3}, {equals: "POST /issues?draft=1"}, {method: POST, query: {draft: 1}, json: {title: Spam}}]
          bin:
            gh: {count: 3, equals: pr list, cwd: "${project}"}
            pi: {args: {equals: [--mode, json, -p, a]}}
          files:
            gh.log: {equals: listed}
            ~/gh.log: true
            docs/note.md: From the fixture.
            docs: note.md
            ~/.config/tickets.json: {json: {root: {equals: "${project}"}}}
            ~/.pi/agent/settings.json: {json: {theme: light}}
            ${package}/worker.js: true
      - run: ln -s /etc/passwd link
        expect:
          http: {TRACKER_URL: 1} # fails: count 0
          bin: {gh: pr list} # fails: nothing
          files:
            gh.log: merged # fails: "listed"
            AGENTS.md: false # fails: count 1
            missing.txt: true # fails: count 0
            link: root # fails: nothing
    expect: {files: [docs/note.md, {not: .git/}], bin: {gh: 4}}

  - name: bare
    files: {AGENTS.md: CANARY}
    steps:
      - when: /wave # fails: no command
        expect:
          system: {not: CANARY} # fails: CANARY
      - run: git log # fails: not a git repository
      - run: command -v sed && echo "team=$TICKET_TEAM"
        expect:
          text: team=core # fails: team=
          files: docs/note.md # fails: AGENTS.md
