scenarios:
  - name: dialogs and mocks
    ui:
      select: [Stag, 0, cancel]
      confirm: {"Close it?": no}
      input: Ada
    mocks:
      read: just text
      ls: a mock of the override
      grep: {text: no matches, error: true}
      find: {content: [{type: text, text: one}, {type: text, text: two}], details: {total: 2}}
      bash: # fails: no mock of bash matches
        - {if: {command: {equals: ls}}, text: a.txt}
        - {if: {command: echo}, real: true}
      ticket_pr: mocked away # warns: the package's own tool
      bsh: a typo # warns: no such tool
    steps:
      - when: Answers in order
        model:
          - {calls: ticket_create, with: {title: A}, expect: in Staging}
          - {calls: ticket_create, with: {title: B}, expect: in Production}
          - {calls: ticket_create, with: {title: C}, expect: in undefined}
          - {calls: ticket_close, with: {id: 42}, expect: kept}
          - says: Done.
        expect:
          dialogs: [{count: 3, kind: select, options: Staging}, {equals: "Close it?"}, {message: undone}]
          notify: {count: 3, level: info, text: filed}
          status: {key: tickets, text: 1 open}
          widget: {key: tickets}
          entries: {type: ticket, data: {title: B}}
          sent: 0
      - when: This step's own answer
        ui: {confirm: yes}
        model: [{calls: ticket_close, with: {id: 42}, expect: closed}, says: Done.]
        expect:
          status: {key: tickets, cleared: true}
          dialogs: 0 # fails: Close it?
          notify: filed # fails: nothing
          widget: {count: 1} # fails: count 0
          entries: ticket # fails: nothing
      - when: /note
        expect:
          sent: {type: note, text: {equals: "Ada: "}, details: {title: Ada}}
          status: 1 open # fails: nothing
      - when: /note
        ui: {input: cancel, editor: Long text}
        expect:
          sent: Ada # fails: undefined: Long text
      - when: /queue
        ui: {select: Testing} # fails: ["Production","Staging"]
      - when: /queue
        ui: {select: 2} # fails: does not offer
      - when: Mocks
        model:
          - {calls: read, with: {path: nowhere}, expect: {text: just text, mocked: true}}
          - {calls: ls, expect: a mock of the override}
          - {calls: grep, with: {pattern: x}, expect: {error: true, text: no matches}}
          - {calls: find, with: {pattern: x}, expect: {text: {equals: "one\ntwo"}, details: {total: 2}}}
          - {calls: bash, with: {command: ls}, expect: {text: [a.txt, (audited)], mocked: true}}
          - {calls: bash, with: {command: echo $((40+2))}, expect: {text: 42, mocked: false}}
          - {calls: bash, with: {command: git push --force}, expect: {blocked: true}}
          - {calls: bash, with: {command: touch never}}
          - {calls: read, with: {path: x}, expect: {mocked: false}} # fails: mocked: true
          - says: Done.
        expect: {files: {never: false}}
